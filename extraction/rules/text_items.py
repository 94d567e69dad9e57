"""Finds priced items in text that has no table, as on till receipts and in bulleted lists."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from extraction.document.amounts import SUMS, classify, money_in
from extraction.document.cells import Source, Span
from extraction.document.lines import Line
from extraction.recipes.recipe import Origin
from extraction.rules.examples import Example
from extraction.rules.summary_rows import names_summary
from extraction.vocabulary import keys_of, lexicon
from parsing.values.currencies import CURRENCY
from parsing.values.numbers import FoundNumber, find_numbers

_TAX_CODE = re.compile(rf"(?:[\s|*#]|{CURRENCY})*(?:[A-Z]{{1,3}}\d?|\d)?[\s|*#]*")
_NOT_NAME = re.compile(rf"{CURRENCY}|\b[xX]\b|\b(?i:pcs?|stk|unit|ea|kg)\b")
_WORD = re.compile(r"[^\W\d_]{3}")
_PIECE = re.compile(rf" ?(?:[xX×@*] )?([^\s|](?:[^\s|]| (?![\s|]|{CURRENCY} ?$))*)")
_COUNT = re.compile(r"(?:[-*•] |\d+[.)] )?[\s|]*(\d{1,3})( ?[xX×])? ")
_OPENING_NUMBER = re.compile(r"[\s|]*(\d{1,3}) (?![xX×] )")
_BULLET = re.compile(r"[-–*•·] +|\*\*")
_NUMBERING = re.compile(r"(?:([^\W\d_]+)\.? ?)?(\d{1,4})[.:)]* +(?:[-–] )?")
_TAIL = re.compile(r"(?: ?\.(?: ?\.){2,}|[ ,;:=(@*_–-]|(?<= )[àxX×])+$")
_LABEL = re.compile(r"(?:[,;(]| [-–]) ?([^\W\d_]+)\.?$")
_UNIT = re.compile(r"(?i)((?:std|stk|stück|stunden?|tage?|h|hrs?|hours?|days?|pcs?|kg|m)\.?) +(?:[xX×] )?")
_MOST_LINES = 3000


def runs_of_items(source: Source, lines: Sequence[Line]) -> list[list[Example]]:
    """Lines that end in an amount, in runs from one printed sum to the next."""
    runs: list[list[Example]] = [[]]
    for line in lines if len(lines) <= _MOST_LINES else ():
        money = money_in(source, line.start, line.end)
        if not money or not _TAX_CODE.fullmatch(source.text, money[-1].end, line.end):
            continue
        item = _marked(source, line, money)
        kind, _, other = classify(source.text[line.start : money[0].start])
        multiplied = "unit_price" in item.spans
        if kind in SUMS and other <= 3 and not multiplied:
            runs.append([])
        elif multiplied or kind != "ignored":
            runs[-1].append(item)
    return [items for run in runs if (items := _named(source, lines, run))]


def _marked(source: Source, line: Line, money: list[FoundNumber]) -> Example:
    text, amount = source.text, money[-1]
    numbers = [
        number
        for number in find_numbers(text, source.convention, line.start, amount.start)
        for before in [text[number.start - 1 : number.start]]
        if not number.percent and (number.currency or not before.isalpha() or before in "xX")
    ][-5:]
    spans = {"amount": _with_currency(source, amount, line)}
    pairs = sorted(
        permutations(numbers, 2), key=lambda two: (bool(two[0].value % 1), two[0].places, -two[0].start)
    )
    for quantity, price in pairs:
        gap = abs(abs(quantity.value * price.value) - abs(amount.value))
        if price in money and quantity.value and not quantity.currency and gap <= Decimal("0.011"):
            spans |= {
                "quantity": (quantity.start, quantity.end),
                "unit_price": _with_currency(source, price, line),
            }
            break
    else:
        count = _COUNT.match(text, line.start, line.end)
        if count and (count[2] or not classify(text[count.end() : amount.start])[0]):
            spans["quantity"] = count.span(1)
    cuts = sorted({*spans.values(), *((number.start, number.end) for number in money)})
    gaps = zip([line.start] + [end for _, end in cuts], [start for start, _ in cuts], strict=False)
    pieces = [piece.span(1) for start, end in gaps for piece in _PIECE.finditer(text, start, end)]
    if named := [span for span in pieces if _WORD.search(_NOT_NAME.sub("", text[slice(*span)]))]:
        spans["description"] = max(named, key=lambda span: _letters(source, span))
    return Example(line, spans)


def _with_currency(source: Source, number: FoundNumber, line: Line) -> Span:
    if number.currency:
        if after := re.compile(rf" ?{CURRENCY}(?! ?\d)").match(source.text, number.end, line.end):
            return number.start, after.end()
        if before := re.compile(rf"{CURRENCY} ?$").search(source.text, line.start, number.start):
            return before.start(), number.end
    return number.start, number.end


def _letters(source: Source, span: Span | None) -> int:
    return sum(map(str.isalpha, source.text[slice(*span)])) if span else 0


def _named(source: Source, lines: Sequence[Line], run: list[Example]) -> list[Example]:
    """The run's items with clean names, and without its charges and taxes."""
    _take_positions(source, run)
    names = _names_on_other_lines(source, lines, run)
    _trim_names(source, run)
    items = []
    for item in run:
        span = names.get(item.line.index) or item.spans.get("description", (0, 0))
        priced = "unit_price" in item.spans
        if item.spans.keys() & {"quantity", "position"} or not names_summary(
            source.text[slice(*span)], counted=False, priced=priced
        ):
            items.append(item)
    return items


def _take_positions(source: Source, run: list[Example]) -> None:
    """Numbers that open the lines and count 1, 2, 3 are positions, though each alone looks like a count."""
    openings = [
        (item, match) for item in run if (match := _OPENING_NUMBER.match(source.text, item.line.start))
    ]
    if len(openings) >= 3 and [int(match[1]) for _, match in openings] == list(range(1, len(openings) + 1)):
        for item, match in openings:
            if item.spans.get("quantity") == match.span(1) and "unit_price" not in item.spans:
                item.spans["position"] = item.spans.pop("quantity")


def _names_on_other_lines(source: Source, lines: Sequence[Line], run: list[Example]) -> dict[int, Span]:
    """Tills print an item's name over its figures or under them: on the side that names more items."""

    def name_at(item: Example, step: int) -> tuple[int, int] | None:
        # A line of codes may stand between name and figures.
        for offset in (step, 2 * step):
            if not 0 <= item.line.index + offset < len(lines):
                return None
            near = lines[item.line.index + offset]
            if money_in(source, near.start, near.end) or len(lexicon("roles").found(keys_of(near.text))) > 1:
                return None
            if ":" not in near.text and _WORD.search(_NOT_NAME.sub("", near.text)):
                return offset, max(range(len(near.cells)), key=lambda at: _letters(source, near.cells[at]))
        return None

    letters = [_letters(source, item.spans.get("description")) for item in run]
    # Where every line has only a short word beside its figures, that word is the unit.
    only_units = max(letters, default=0) <= 5 and all("unit_price" in i.spans and name_at(i, -1) for i in run)
    unnamed = [item for item, count in zip(run, letters, strict=True) if only_units or not count]
    sides = [[name_at(item, step) for item in unnamed] for step in (-1, 1)]
    names = {}
    for item, place in zip(unnamed, min(sides, key=lambda side: side.count(None)), strict=True):
        if place:
            offset, cell = place
            item.spans.pop("description", None)
            item.elsewhere["description"] = (
                Origin(offset=offset, cell=cell + 1, part=r"^(?:[-–*•·] +)?(.+)"),
            )
            names[item.line.index] = lines[item.line.index + offset].cells[cell]
    return names


def _trim_names(source: Source, run: list[Example]) -> None:
    """Bullets, numbering, labels and leaders are no part of a name."""
    text, named = source.text, [item.spans for item in run if "description" in item.spans]
    numberings = [_NUMBERING.match(text, *spans["description"]) for spans in named]
    # "1 Notebook", "2 Monitor": only numbers that count up are positions.
    counted = [int(match[2]) if match else 0 for match in numberings] == list(range(1, len(named) + 1))
    for spans, numbering in zip(named, numberings, strict=True):
        start, end = spans["description"]
        if numbering and (_role(numbering[1]) == "position" if numbering[1] else counted):
            spans["position"], start = numbering.span(2), numbering.end()
        elif bullet := _BULLET.match(text, start, end):
            start = bullet.end()
        elif (
            "quantity" in spans
            and spans["quantity"][1] == start - 1
            and (unit := _UNIT.match(text, start, end))
        ):
            spans["unit"], start = unit.span(1), unit.end()
        while True:
            label = _LABEL.search(text, start, end)
            tail = label if label and _role(label[1]) in ("quantity", "unit_price", "amount") else None
            if not (tail := tail or _TAIL.search(text, start, end)):
                break
            end = tail.start()
        if start < end:
            spans["description"] = start, end


def _role(word: str) -> str | None:
    return lexicon("roles").exact(keys_of(word))
