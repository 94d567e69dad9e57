"""Turns a spreadsheet's day numbers, such as 46083, into dates where a column has lost its format."""

import re
from datetime import date, timedelta

from parsing.formats.headers import Cells

_DATED = re.compile(
    r"(?i)(?<!to )(?<!to-)(?:\b|_)date(?:\b|_|time)|datum|buchungstag|wertstellung|f(?:ä|ae)lligkeit"
    # Not "Tag" or "Depends on", which head identifiers.
    r"|^(?:valuta|posted)$|\w am$|(?:fällig|zahlbar|gültig) (?:ab|bis)$"
    r"|(?:booked|created|delivered|due|invoiced|issued|ordered|paid|posted|received|sent) on$"
)
_MAYBE_DATED = re.compile(r"(?i)due|fällig")
# From 1927 to 2091, perhaps with a time of day.
_SERIAL = re.compile(r"([1-6]\d)[., ]?(\d{3})(?:[.,]\d+)?")
_EPOCH = date(1899, 12, 30)


def write_out_dates(header: Cells, body: list[Cells]) -> None:
    """A column that has any other number is left as it is. "Due" alone may head amounts."""
    dated = [at for at, label in enumerate(header) if _DATED.search(label)]
    if not [at for at in dated if _write_out(body, at)]:
        return
    for at, label in enumerate(header):
        if _MAYBE_DATED.fullmatch(label) and all(cells[at].isdigit() for cells in body if cells[at]):
            _write_out(body, at)


def _write_out(body: list[Cells], at: int) -> bool:
    serials = [(cells, found) for cells in body if (found := _SERIAL.fullmatch(cells[at]))]
    numbers = (cells[at] for cells in body if re.fullmatch(r"-?[1-9]\d*(?:[.,]\d+)?", cells[at]))
    if not serials or not all(map(_SERIAL.fullmatch, numbers)):
        return False
    for cells, found in serials:
        cells[at] = (_EPOCH + timedelta(days=int(found[1] + found[2]))).isoformat()
    return True
