"""Tables whose rows have two lines with different fields in each, as ERP systems print them.

    Item  Material   Description
          Quantity   Price        Value

The lower tier is moved off to the right, where it makes columns of its own.
"""

from dataclasses import replace

from parsing.layout import vocabulary
from parsing.layout.extent import Body, figures_in
from parsing.layout.figures import is_amount, is_figure
from parsing.layout.geometry import Line, Phrase, Sheet, overlap
from parsing.layout.headers import Header, is_named

_ASIDE = 10_000.0


def has_tiers(sheet: Sheet, header: Header, body: Body) -> bool:
    if len(header.lines) < 2:
        return False
    upper, lower = header.lines[0], header.lines[-1]
    if (
        not is_named(lower.phrases)
        or vocabulary.names_quantity(upper.text)
        or not vocabulary.names_quantity(lower.text)
    ):
        return False
    lines = sheet.lines[body.start : body.firm]
    priced = [line for line in lines if line in body.records and any(is_amount(p.text) for p in line.phrases)]
    if not priced or not all(map(_is_lower, priced)) or lines[0] in priced:
        return False
    names = [p for line in lines if line not in priced and line not in body.sums for p in line.phrases]
    return any(overlap(name, figure) > 0 for name in names for figure in figures_in(priced[0])) and any(
        overlap(above, below) > 0 and not vocabulary.names_figure(above.text)
        for above in upper.phrases
        for below in lower.phrases
        if vocabulary.names_figure(below.text)
    )


def unfold(sheet: Sheet, header: Header | None, body: Body) -> tuple[Sheet, Header | None, Body]:
    lower = [line for line in body.records if _is_lower(line)] + list(body.sums)
    moved = {line: _moved(line) for line in lower + (header.lines[-1:] if header else [])}
    sheet = replace(sheet, lines=[moved.get(line, line) for line in sheet.lines])
    if header:
        header = replace(header, lines=sheet.lines[header.start : header.end])
    records, sums = ({moved.get(line, line) for line in lines} for lines in (body.records, body.sums))
    return sheet, header, replace(body, records=records, sums=sums)


def _is_lower(line: Line) -> bool:
    wordy = any(len(phrase.text) > 8 and not is_figure(phrase.text) for phrase in line.phrases)
    return not wordy and any(is_amount(phrase.text) for phrase in line.phrases)


def _moved(line: Line) -> Line:
    phrases = [
        Phrase(
            [replace(token, left=token.left + _ASIDE, right=token.right + _ASIDE) for token in phrase.tokens]
        )
        for phrase in line.phrases
    ]
    return replace(
        line, tokens=[token for phrase in phrases for token in phrase.tokens], phrases=phrases, figures=None
    )
