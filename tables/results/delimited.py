"""CSV for the user's Excel, and tab-separated text for the clipboard. No text becomes a formula."""

import csv
import io
import re
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from tables.results.flat import fields_of
from tables.results.locales import Formats
from tables.results.table import ResultTable, Row, Typed

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_FORMULA = re.compile(r"""[\s\u200b-\u200f\ufeff"]*[=+\-@＝＋－＠]""")
# A program that expects another separator would start a cell here.
_FORMULA_WITHIN = re.compile(r"""(?<=[;,\n])(?="*(?:=|[+\-@][\w.+\-]*[(|!]))""")


def inert(text: str) -> str:
    """Escapes text so that a spreadsheet does not interpret it as a formula."""
    text = _FORMULA_WITHIN.sub("'", _CONTROL.sub(" ", text.replace("\r\n", "\n").replace("\t", " ")))
    return f"'{text}" if _FORMULA.match(text) else text


def _field(value: Typed, formats: Formats) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, Decimal):
        return formats.number(value, grouped=False)
    # Excel reads an ISO date as a date in every locale.
    return value.isoformat() if isinstance(value, date) else inert(value or "")


def _written(table: ResultTable, rows: list[Row], formats: Formats, separator: str) -> str:
    fields = fields_of(table, formats)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(inert(field.title) for field in fields)
    writer.writerows(
        [_field(field.value(row), formats) for field in fields] for row in rows if not row.rejected
    )
    return text.getvalue()


def as_csv(table: ResultTable, formats: Formats) -> bytes:
    """Without the byte order mark, Excel would garble umlauts."""
    return _written(table, table.rows, formats, formats.separator).encode("utf-8-sig")


def as_clipboard_text(table: ResultTable, rows: list[Row], formats: Formats) -> str:
    return _written(table, rows, formats, "\t")
