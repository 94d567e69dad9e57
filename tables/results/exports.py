"""The export formats of a whole table."""

import json

from agents.downloads import XLSX
from tables.results.as_json import as_json
from tables.results.delimited import as_csv
from tables.results.locales import Formats, terminal_formats
from tables.results.table import ResultTable

MEDIA_TYPES = {
    "table": "text/plain; charset=utf-8",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "xlsx": XLSX,
}


def export(table: ResultTable, form: str, formats: Formats | None = None) -> bytes:
    """`form` is a key of MEDIA_TYPES. Without `formats`, numbers follow the shell's locale."""
    formats = formats or terminal_formats()
    if form == "json":
        return json.dumps(as_json(table), ensure_ascii=False, indent=1).encode(errors="replace") + b"\n"
    if form == "csv":
        return as_csv(table, formats)
    # These two load large libraries, which most processes never need.
    if form == "xlsx":
        from tables.results.workbook import as_xlsx

        return as_xlsx(table, formats)
    from tables.results.terminal import as_text

    return as_text(table, formats).encode()
