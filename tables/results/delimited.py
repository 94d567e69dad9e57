"""CSV for the user's Excel, and tab-separated text for the clipboard. No text becomes a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import IO

from django.utils.translation import gettext as _

from tables.results.flat import fields_of
from tables.results.listing import Listing
from tables.results.locales import Formats
from tables.results.table import Typed

_LINES_AT_ONCE = 1000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_FORMULA = re.compile(r"""[\s\u200b-\u200f\ufeff"]*[=+\-@＝＋－＠]""")
# A program that expects another separator would start a cell here.
_FORMULA_WITHIN = re.compile(r"""(?<=[;,\n])(?="*(?:=|[+\-@][\w.+\-]*[(|!]))""")


def inert(text: str) -> str:
    """Escapes text so that a spreadsheet does not interpret it as a formula."""
    if text[:1].isalnum() and text.isprintable() and "," not in text and ";" not in text:
        return text
    text = _FORMULA_WITHIN.sub("'", _CONTROL.sub(" ", text.replace("\r\n", "\n").replace("\t", " ")))
    return f"'{text}" if _FORMULA.match(text) else text


def _field(value: Typed, formats: Formats) -> str:
    if isinstance(value, str):
        return value and inert(value)
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, Decimal):
        return formats.number(value, grouped=False)
    # Excel reads an ISO date as a date in every locale.
    return value.isoformat() if value else ""


def _lines(table: Listing, formats: Formats, *, counted: bool) -> Iterator[list[Typed]]:
    fields = fields_of(table, formats, counted=counted)
    yield [field.title for field in fields]
    for row in table.rows:
        if not row.rejected:
            yield [field.value(row) for field in fields]


def _texts(lines: Iterable[Iterable[Typed]], formats: Formats) -> Iterator[list[str]]:
    return ([_field(value, formats) for value in line] for line in lines)


def write_lines(lines: Iterable[Iterable[Typed]], formats: Formats, file: IO[bytes]) -> None:
    """Without the byte order mark, Excel would garble umlauts."""
    file.write(codecs.BOM_UTF8)
    texts = _texts(lines, formats)
    while batch := list(islice(texts, _LINES_AT_ONCE)):
        csv.writer(text := io.StringIO(), delimiter=formats.separator).writerows(batch)
        file.write(text.getvalue().encode())


def write_csv(table: Listing, formats: Formats, file: IO[bytes]) -> None:
    write_lines(_lines(table, formats, counted=True), formats, file)


def as_clipboard_text(table: Listing, formats: Formats) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(_texts(_lines(table, formats, counted=False), formats))
    return text.getvalue()
