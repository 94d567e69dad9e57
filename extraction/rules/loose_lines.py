"""Finds line items in text that has no table, as on till receipts: a name, perhaps a count, an amount."""

import re
from decimal import Decimal
from itertools import permutations

from extraction.document.amounts import SUMS, classify, money_in
from extraction.document.cells import Source, Span
from extraction.rules.item_names import trim_names
from extraction.rules.line_tables import Line, is_summary
from extraction.vocabulary import keys_of, lexicon
from parsing.values.currencies import CURRENCY
from parsing.values.numbers import FoundNumber, find_numbers

_TAX_CODE = re.compile(rf"(?:[\s|*#]|{CURRENCY})*(?:[A-Z]{{1,3}}\d?|\d)?[\s|*#]*")
_NOT_NAME = re.compile(rf"{CURRENCY}|\b[xX]\b|\b(?i:pcs?|stk|unit|ea|kg)\b")
_OPENING_NUMBER = re.compile(r"[\s|]*(\d{1,3}) (?![xX×] )")
_LONGEST_DOCUMENT = 3000


def runs_of_lines(source: Source) -> list[list[Line]]:
    """Lines that end in an amount, in runs from one printed sum to the next."""
    runs: list[list[Line]] = [[]]
    if len(source.lines) > _LONGEST_DOCUMENT:
        return []
    for start, end in source.lines:
        money = money_in(source, start, end)
        if not money or not _TAX_CODE.fullmatch(source.text, money[-1].end, end):
            continue
        line = Line(start, end, {"amount": source.number_cell(money[-1])})
        if name := _read_figures(source, line, money):
            line.cells["description"] = source.cell(*name)
        kind, _, other = classify(source.text[start : money[0].start])
        multiplied = "unit_price" in line.cells
        if kind in SUMS and other <= 3 and not multiplied:
            runs.append([])
        elif multiplied or kind != "ignored":
            runs[-1].append(line)
    for run in runs:
        _take_positions(source, run)
        _add_names(source, run)
        trim_names(source, run)
    runs = [[line for line in run if not is_summary(line, counted="quantity" in line.cells)] for run in runs]
    return [run for run in runs if run]


def _take_positions(source: Source, run: list[Line]) -> None:
    """Numbers that open the lines and count 1, 2, 3 are positions, though each alone looks like a count."""
    openings = [(line, match) for line in run if (match := _OPENING_NUMBER.match(source.text, line.start))]
    if len(openings) < 3 or [int(match[1]) for _, match in openings] != list(range(1, len(openings) + 1)):
        return
    for line, match in openings:
        quantity = line.cells.get("quantity")
        if quantity and quantity.start == match.start(1) and "unit_price" not in line.cells:
            line.cells["position"] = line.cells.pop("quantity")


def _add_names(source: Source, run: list[Line]) -> None:
    """Tills print an item's name over its figures or under them: on the side that names more items."""

    def name_at(line: Line, step: int) -> Span | None:
        index = source.line_at(line.start)
        # A line of codes may stand between name and figures.
        for near in (index + step, index + 2 * step):
            if not 0 <= near < len(source.lines) or money_in(source, *source.lines[near]):
                return None
            if _is_header(source.text[slice(*source.lines[near])]):
                return None
            if name := _name_line(source, near):
                return name
        return None

    def letters(line: Line) -> int:
        return (
            sum(map(str.isalpha, line.cells["description"].text or "")) if "description" in line.cells else 0
        )

    # Where every line has only a short word beside its figures, that word is the unit.
    only_units = all(letters(line) <= 5 and "unit_price" in line.cells and name_at(line, -1) for line in run)
    unnamed = [line for line in run if only_units or not letters(line)]
    sides = [[name_at(line, step) for line in unnamed] for step in (-1, 1)]
    for line, name in zip(unnamed, min(sides, key=lambda names: names.count(None)), strict=True):
        if name:
            line.cells["description"] = source.cell(*name)
            line.start, line.end = min(line.start, name[0]), max(line.end, name[1])


def _is_header(line: str) -> bool:
    return len(lexicon("roles").found(keys_of(line))) > 1


def _name_line(source: Source, index: int) -> Span | None:
    segments = source.segments(index)
    words = _NOT_NAME.sub("", source.text[slice(*source.lines[index])])
    if ":" in words or not re.search(r"[^\W\d_]{3}", words):
        return None
    return max(segments, key=lambda span: sum(map(str.isalpha, source.text[slice(*span)])))


def _read_figures(source: Source, line: Line, money: list[FoundNumber]) -> Span | None:
    """Give the line its quantity and price, and return the span of the words that are left."""
    text, amount = source.text, money[-1]
    numbers = [
        number
        for number in find_numbers(text, source.convention, line.start, amount.start)
        if not number.percent
        and (
            number.currency
            or not text[number.start - 1 : number.start].isalpha()
            or text[number.start - 1] in "xX"
        )
    ][-5:]
    used = [amount]
    for quantity, price in sorted(
        permutations(numbers, 2), key=lambda pair: (bool(pair[0].value % 1), pair[0].places, -pair[0].start)
    ):
        if (
            price in money
            and quantity.value
            and not quantity.currency
            and abs(abs(quantity.value * price.value) - abs(amount.value)) <= Decimal("0.011")
        ):
            line.cells |= {"quantity": source.number_cell(quantity), "unit_price": source.number_cell(price)}
            used += [quantity, price]
            break
    else:
        count = re.compile(r"(?:[-*•] |\d+[.)] )?[\s|]*(\d{1,3})( ?[xX×])? ").match(text, line.start)
        if count and (count[2] or not classify(text[count.end() : amount.start])[0]):
            quantity = FoundNumber(Decimal(count[1]), *count.span(1))
            line.cells["quantity"] = source.number_cell(quantity)
            used.append(quantity)
    cuts = sorted({(number.start, number.end) for number in used + money})
    gaps = zip([line.start] + [end for _, end in cuts], [start for start, _ in cuts], strict=False)
    pieces = [
        piece.span(1)
        for start, end in gaps
        for piece in re.compile(rf" ?(?:[xX×@*] )?([^\s|](?:[^\s|]| (?![\s|]|{CURRENCY} ?$))*)").finditer(
            text, start, end
        )
    ]
    named = [span for span in pieces if re.search(r"[^\W\d_]{3}", _NOT_NAME.sub("", text[slice(*span)]))]
    return max(named, key=lambda span: sum(map(str.isalpha, text[slice(*span)])), default=None)
