"""Marks running headers and footers, so that they are taken for no rows and no headings."""

import re
from collections.abc import Iterable

from parsing.layout.figures import is_amount
from parsing.layout.geometry import Line, Sheet
from parsing.layout.vocabulary import PAGE_MARK

_DIGITS = re.compile(r"\d+")
_TOP, _BOTTOM = 0.25, 0.8


def mark_furniture(sheet: Sheet, neighbours: Iterable[Sheet]) -> None:
    """Furniture repeats at the page's edge, and white space parts it from the rest.

    Rows may repeat from page to page too, so a marked line that fits a table's columns is still a row.
    """
    elsewhere: dict[str, list[float]] = {}
    for other in neighbours:
        for line in (*_margin(other, at_top=True), *_margin(other, at_top=False)):
            elsewhere.setdefault(_DIGITS.sub("0", line.text), []).append(line.top - other.top)
    for at_top in (True, False):
        margin = _margin(sheet, at_top=at_top)
        inwards = sheet.lines if at_top else sheet.lines[::-1]
        for count, line in enumerate(margin, 1):
            if any(is_amount(phrase.text) for phrase in line.phrases):
                break
            places = elsewhere.get(_DIGITS.sub("0", line.text), ())
            if len(line.text) < 200 and PAGE_MARK.search(line.text) and (count <= 3 or places):
                line.furniture = True
            elif not any(abs(place - (line.top - sheet.top)) < 2 for place in places):
                break
            if count == len(inwards) or abs(inwards[count].middle - line.middle) > 2 * line.size:
                for outer in margin[:count]:
                    outer.furniture = True


def _margin(sheet: Sheet, *, at_top: bool) -> list[Line]:
    if at_top:
        return [line for line in sheet.lines[:12] if line.bottom - sheet.top < _TOP * sheet.height]
    return [line for line in sheet.lines[:-13:-1] if line.top - sheet.top > _BOTTOM * sheet.height]
