"""One ZIP of a table: its workbook, the source files that the rows link to, and the record of review."""

import re
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.http import HttpResponseBase
from django.utils import timezone

from agents.downloads import attachment
from knowledge.pages.originals import StreamedFile
from tables.results.listing import Listing
from tables.results.locales import Formats
from tables.results.selection import Selection
from tables.results.workbook import write_xlsx
from tables.signing.originals import originals_of
from tables.signing.review_record import ReviewRecord

# In bytes. Windows refuses long paths, and other systems a name of more than 255 bytes.
LONGEST_STEM = 100
# Compressing them again would take most of the time, and save little.
_PACKED = (".pdf", ".xlsx", ".docx", ".pptx", ".png", ".jpg", ".jpeg")
Member = tuple[str, Callable[[], IO[bytes]]]


def source_name(path: str, number: int, count: int) -> str:
    """The number keeps it apart from namesakes, whatever their letter case, and from devices like "CON"."""
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", path.rpartition("/")[2]))
    stem, dot, suffix = name.rpartition(".")
    if not (stem and re.fullmatch(r"\w{1,10}", suffix)):
        stem, dot, suffix = name, "", ""
    stem = re.sub(r"\.{2,}", ".", stem).encode()[:LONGEST_STEM].decode(errors="ignore").rstrip(".")
    return f"sources/{number:0{len(str(count))}}-{stem}{dot}{suffix}"


class _Outbox:
    """Holds what `ZipFile` writes until it is sent."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: bytes) -> int:
        self.chunks.append(data)
        return len(data)

    def flush(self) -> None:
        """Nothing is buffered."""

    def taken(self) -> bytes:
        data, self.chunks = b"".join(self.chunks), []
        return data


def _zipped(members: list[Member], at: tuple[int, ...], temporary: ExitStack) -> Iterator[bytes]:
    """An error ends it before its directory, so that the download cannot look complete."""
    outbox = _Outbox()
    with temporary, ZipFile(cast(Any, outbox), "w") as archive:
        for name, opened in members:
            entry = ZipInfo(name, cast(Any, at))
            # Some programs cannot read a streamed entry that is not deflated.
            entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o100644 << 16
            if name.lower().endswith(_PACKED):
                entry._compresslevel = 0  # type: ignore[attr-defined]  # Public only from Python 3.13.
            with opened() as source:
                entry.file_size = source.seek(0, 2)
                source.seek(0)
                with archive.open(entry, "w") as target:
                    while chunk := source.read(StreamedFile.block_size):
                        target.write(chunk)
                        if data := outbox.taken():
                            yield data
    yield outbox.taken()


def hand_over(
    found: Selection, listing: Listing, title: str, formats: Formats, name: str
) -> HttpResponseBase:
    """The workbooks are finished first. The source files go from the storage straight into the reply."""
    originals = originals_of(found.table)
    files = [each for each in found.table.files if each.status != "skipped" and originals[each.entry_id].file]
    names = {
        file.entry_id: source_name(file.path, number, len(files)) for number, file in enumerate(files, 1)
    }
    hashes = "".join(f"{originals[pk].sha256}  {path}\n" for pk, path in names.items())
    with ExitStack() as temporary:
        workbook, review = (temporary.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        record = ReviewRecord(found, formats, review)
        noted = replace(listing, rows=record.noting(listing.rows))
        write_xlsx(noted, formats, workbook, link=lambda document: names.get(document.entry_id, ""))
        record.close(title, originals, names)
        members: list[Member] = [
            ("table.xlsx", lambda: workbook),
            ("review.xlsx", lambda: review),
            ("SHA256SUMS", partial(BytesIO, hashes.encode())),
            *((path, partial(default_storage.open, originals[pk].file, "rb")) for pk, path in names.items()),
        ]
        chunks = _zipped(members, timezone.localtime().timetuple()[:6], temporary.pop_all())
    return StreamedFile(chunks, headers=attachment(b"", "application/zip", name).headers)
