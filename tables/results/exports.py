"""The export formats of a whole table. All but the terminal's are written in flat memory."""

import io
import tempfile
from collections.abc import Callable
from functools import partial
from typing import IO

from django.http import HttpResponse, HttpResponseBase

from agents.downloads import XLSX, attachment
from knowledge.pages.originals import StreamedFile
from tables.results.as_json import write_json
from tables.results.delimited import write_csv
from tables.results.listing import Listing, listing_of
from tables.results.locales import Formats, terminal_formats
from tables.results.table import ResultTable
from tables.results.workbook import write_xlsx

MEDIA_TYPES = {
    "table": "text/plain; charset=utf-8",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "xlsx": XLSX,
}
LARGEST_IN_MEMORY = 1 << 23


def write_export(listing: Listing, form: str, formats: Formats, file: IO[bytes]) -> None:
    """`form` is "json", "csv" or "xlsx"."""
    if form == "json":
        write_json(listing, file)
    else:
        (write_csv if form == "csv" else write_xlsx)(listing, formats, file)


def export(table: ResultTable, form: str, formats: Formats | None = None) -> bytes:
    """Of a table in memory. `form` is a key of MEDIA_TYPES. Without `formats`, numbers follow the shell."""
    formats = formats or terminal_formats()
    if form == "table":
        # This loads a large library, which most processes never need.
        from tables.results.terminal import as_text

        return as_text(table, formats).encode()
    file = io.BytesIO()
    write_export(listing_of(table), form, formats, file)
    return file.getvalue()


def download_of(listing: Listing, form: str, formats: Formats, name: str) -> HttpResponseBase:
    return written(partial(write_export, listing, form, formats), attachment(b"", MEDIA_TYPES[form], name))


def json_reply(listing: Listing) -> HttpResponseBase:
    """For REST, with the keys that edits need."""
    return written_json(partial(write_json, listing, with_keys=True))


def written_json(write: Callable[[IO[bytes]], None]) -> HttpResponseBase:
    empty = HttpResponse(content_type=MEDIA_TYPES["json"], headers={"Cache-Control": "private, no-store"})
    return written(write, empty)


def written(write: Callable[[IO[bytes]], None], response: HttpResponse) -> HttpResponseBase:
    """The file is finished first, so that an error cannot leave a download that looks complete."""
    file = tempfile.SpooledTemporaryFile(LARGEST_IN_MEMORY)  # noqa: SIM115
    write(file)
    small = file.tell() <= LARGEST_IN_MEMORY
    file.seek(0)
    if small:
        with file:
            response.content = file.read()
        return response
    streamed = StreamedFile(file, headers=response.headers)
    # Django has guessed another from the temporary file's name.
    streamed["Content-Type"] = response["Content-Type"]
    return streamed
