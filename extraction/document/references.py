"""What an invoice says that only other invoices can bear out: its accounts, and those that it names."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from extraction.document.amounts import COIN, SUMS, classify, money_in
from extraction.document.cells import Source, Span, once_per_source
from extraction.records import Deduction
from extraction.vocabulary import pattern, phrases
from parsing.values.dates import FoundDate, find_dates
from parsing.values.ibans import find_ibans
from parsing.values.numbers import FoundNumber, as_text
from parsing.values.text_search import term_source

MOST_NAMED = 40
# Down payments and their totals stand within so many lines of each other.
_BLOCK = 30
_WORD = re.compile(r"(?<![\w./-])[^\W_][\w./-]{0,39}(?<![./-])")
_GROUPED = re.compile(r"\b(?:[A-Z]{1,4}|\d+)(?: (?:/ )?\d[\d/-]*){1,3}(?![\d.,]*\d)")
_POSTCODE = re.compile(r"(?<=, )\d{4,5} [A-ZÄÖÜ][a-zäöü]|(?<=\n)\d{4,5} [A-ZÄÖÜ][a-zäöü]+$")
_NUMBER_SIGN = re.compile(r"(?i)(?:\b(?:nr|no|nummer|number)[.:]*|#) ?$")


@cache
def _words(*names: str) -> re.Pattern[str]:
    """Entries of the vocabulary's section `references`. Their stems may stand inside a compound."""
    stems = [term_source(stem) for name in names for stem in phrases("references", f"{name}_stem")]
    return re.compile("|".join([*(pattern("references", name) for name in names), *stems]), re.IGNORECASE)


def sellers_ibans(source: Source) -> list[str]:
    """Not the buyer's, which a direct debit names."""
    found = []
    for iban in find_ibans(source.text):
        line = source.line_at(iban.start)
        start, end = source.lines[line]
        if (
            line
            and start - source.lines[line - 1][1] < 2
            and not re.search(r"\d{4}", source.text[start : iban.start])
        ):
            start = source.lines[line - 1][0]
        if not _words("debit").search(source.text, max(start, iban.start - 160), min(end, iban.start + 90)):
            found.append(iban.value)
    return list(dict.fromkeys(found))[:MOST_NAMED]


def _numbers_in(source: Source, lines: Iterable[Span]) -> list[str]:
    """Whatever may be an invoice's number: no amount, no date, and no mere count."""
    text, found = source.text, []
    for start, end in lines:
        others: list[FoundNumber | FoundDate] = [
            *money_in(source, start, end),
            *find_dates(text, source.convention, start, end),
        ]
        for word in (*_WORD.finditer(text, start, end), *_GROUPED.finditer(text, start, end)):
            number = re.sub(r"(?i)^n[or]\.", "", word[0])
            is_other = any(each.start <= word.start() and word.end() <= each.end for each in others)
            is_named = len(number) > 2 or _NUMBER_SIGN.search(text, start, word.end() - len(number))
            is_other |= bool(_POSTCODE.match(text, word.start(), end))
            if is_named and not is_other and re.search(r"\d", number):
                found.append(number)
    return list(dict.fromkeys(found))[:MOST_NAMED]


def _lines_with(source: Source, words: re.Pattern[str]) -> list[int]:
    return list(dict.fromkeys(source.line_at(found.start()) for found in words.finditer(source.text)))[:200]


def named_by_credit_note(source: Source) -> list[str]:
    """The numbers beside a word such as "invoice" or "reference", and under it where it has none."""
    lines = []
    for line in _lines_with(source, _words("invoice", "reference")):
        own = source.lines[line]
        lines += [own] if re.search(r"\d", source.text[slice(*own)]) else source.lines[line + 1 : line + 2]
    return _numbers_in(source, lines)


class _Line(NamedTuple):
    span: Span
    amounts: list[Decimal]
    # It says "less", or has a minus.
    subtracts: bool


def _line_at(source: Source, number: int) -> _Line:
    span = source.lines[number]
    amounts = [each.value for each in money_in(source, *span) if each.value]
    less = _words("less").search(source.text, *span)
    if less and min(amounts, default=0) > 0 and classify(source.text[span[0] : less.start()])[0] in SUMS:
        # "Total less deposit" is what remains.
        return _Line(span, [], False)
    return _Line(span, list(map(abs, amounts)), bool(less) or min(amounts, default=0) < 0)


def _listed_under(source: Source, number: int, heading: _Line) -> list[_Line]:
    """The down payments under a heading. Each has a number, a date or a minus, which a total lacks."""
    lines: list[_Line] = []
    for at in range(number + 1, min(number + _BLOCK, len(source.lines))):
        line = _line_at(source, at)
        dated = find_dates(source.text, source.convention, *line.span)
        if line.subtracts or dated or _numbers_in(source, [line.span]):
            lines.append(line._replace(subtracts=line.subtracts or heading.subtracts))
        elif lines or line.amounts or at > number + 2:
            break
        if lines and not lines[-1].amounts:
            break
    return lines


@once_per_source
def _on_down_payments(source: Source) -> list[_Line]:
    lines: dict[Span, _Line] = {}
    words = _words("down_payment", "earlier")
    for number in _lines_with(source, _words("down_payment", "earlier", "less")):
        line = _line_at(source, number)
        is_named = words.search(source.text, *line.span) or _words("invoice").search(source.text, *line.span)
        if not is_named:
            continue
        lines.setdefault(line.span, line)
        if not line.amounts:
            lines |= {each.span: each for each in _listed_under(source, number, line)}
        elif number + 1 < len(source.lines):
            below = _line_at(source, number + 1)
            if not below.amounts and _words("invoice").search(source.text, *below.span):
                lines.setdefault(below.span, below)
    return sorted(lines.values())


def _amounts_between(source: Source, first: int, stop: int, skipped: set[Span]) -> list[Decimal]:
    spans = (span for span in source.lines[max(first, 0) : stop] if span not in skipped)
    return [abs(each.value) for span in spans for each in money_in(source, *span) if each.value]


def _differences(amounts: Sequence[Decimal]) -> set[Decimal]:
    return {*amounts, sum(amounts, Decimal(0))}


def find_deduction(source: Source, items: Sequence[Decimal], totals: Sequence[Decimal]) -> Deduction | None:
    """`items` are the amounts of its lines, and `totals` its net and gross total."""
    mentions = _on_down_payments(source)
    priced = [line for line in mentions if line.amounts]
    if not (
        lines := [line for line in priced if line.subtracts]
        or [line for line in priced if _leaves_a_balance(source, line, priced)]
    ):
        return None
    first, last = (source.line_at(line.span[0]) for line in (lines[0], lines[-1]))
    skipped, largest = {line.span for line in priced}, [max(line.amounts) for line in lines]
    amounts = {*_differences(largest), *(amount for line in lines for amount in line.amounts)}
    before = _amounts_between(source, first - _BLOCK // 3, last, skipped)
    after = _amounts_between(source, last + 1, last + _BLOCK, skipped)
    # A total from before the deduction may be printed below it too, but then the rest follows.
    remaining = [
        each
        for at, each in enumerate(after)
        if any(each + amount in before for amount in amounts)
        or not any(each - amount in after[0 if each in before else at :] for amount in _differences(largest))
    ]
    billed = sum((item for item in items if -item not in amounts), Decimal(0))
    after_deduction = [total for total in totals if total in remaining]
    return Deduction(
        numbers=_numbers_in(source, (line.span for line in mentions)),
        amounts=[as_text(each) for each in sorted(amounts)][-MOST_NAMED:],
        before=[as_text(each) for each in dict.fromkeys(before) if each not in remaining][-MOST_NAMED:],
        remaining=[as_text(each) for each in dict.fromkeys(remaining)][:MOST_NAMED],
        from_lines=not any(abs(billed - total) <= COIN for total in after_deduction),
    )


def _leaves_a_balance(source: Source, line: _Line, priced: list[_Line]) -> bool:
    """Without a minus or a word for it, only the arithmetic shows that it is taken off a total."""
    at, skipped = source.line_at(line.span[0]), {each.span for each in priced}
    near = [max(each.amounts) for each in priced if abs(source.line_at(each.span[0]) - at) < _BLOCK // 3]
    before = _amounts_between(source, at - _BLOCK // 3, at, skipped)
    after = _amounts_between(source, at + 1, at + _BLOCK // 3, skipped)
    return any(total - amount in after for total in before for amount in {*line.amounts, sum(near)})


def left_after_deduction(source: Source, total: Decimal, offset: int) -> FoundNumber | None:
    """The total less the down payments below it, where that is printed under whatever label."""
    lines = [line for line in _on_down_payments(source) if line.amounts and line.span[0] > offset]
    if not lines:
        return None
    largest, last = [max(line.amounts) for line in lines], source.line_at(lines[-1].span[0])
    below = (each for span in source.lines[last + 1 : last + 6] for each in money_in(source, *span))
    return next((each for each in below if total - each.value in (sum(largest), max(largest))), None)


def speaks_of_down_payment(source: Source) -> bool:
    return bool(_words("down_payment").search(source.text))
