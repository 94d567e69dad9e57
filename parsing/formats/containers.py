"""Tells apart the formats that are a ZIP or an OLE compound file by what they hold."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.encoding import decode
from parsing.formats.input_file import InputFile
from parsing.formats.properties import as_metadata

if TYPE_CHECKING:
    from parsing.formats.office.workbook import Worksheet

_OLE = b"\xd0\xcf\x11\xe0"
_SUMMARY_TEXTS = {"title": 2, "subject": 3, "author": 4, "keywords": 5}
_SUMMARY_DATES = {"created": 12, "modified": 13}


def recognises(source: InputFile) -> bool:
    return source.head.startswith((b"PK\x03\x04", b"PK\x05\x06", _OLE))


def read(source: InputFile) -> ParsedDocument:
    return _read_ole(source) if source.head.startswith(_OLE) else _read_zip(source)


def _read_zip(source: InputFile) -> ParsedDocument:
    from parsing.formats import enclosures
    from parsing.formats.office import docx, opendocument, pptx, xlsx
    from parsing.formats.office.media import pictures_in
    from parsing.formats.office.package import opened_package
    from parsing.formats.pictures import with_pictures

    readers = {"word": docx.read, "xl": xlsx.read, "ppt": pptx.read}
    with opened_package(source) as package:

        def completed(doc: ParsedDocument) -> ParsedDocument:
            return with_pictures(
                replace(doc, metadata=package.metadata()), pictures_in(package), source.scanner
            )

        if "mimetype" in package or "[Content_Types].xml" in package:
            package.check_size()
            if package.head("mimetype").startswith(opendocument.FAMILY.encode()):
                return completed(opendocument.read(package))
            for main in package.related("", "officeDocument"):
                if main.endswith(".xml") and (reader := readers.get(main.partition("/")[0])):
                    return completed(reader(package, main))
            known = source.suffix in (".docx", ".xlsx", ".pptx")
            raise Unreadable("damaged") if known else Unreadable("unsupported", source.suffix)
        if "Index/Document.iwa" in package or "META-INF/MANIFEST.MF" in package:  # Apple's iWork; Java
            raise Unreadable("unsupported", source.suffix)
    return enclosures.read_archive(source)


def _read_ole(source: InputFile) -> ParsedDocument:
    from parsing.formats.mail import msg
    from parsing.formats.office import xls

    with _opened_ole(source) as storage:
        if storage.exists(msg.PROPERTIES):
            return msg.read(storage, source)
        if not _is_workbook(storage):
            raise Unreadable("unsupported", source.suffix)
        metadata = _summary(storage)
    return replace(xls.read(source), metadata=metadata)


def workbook_in(source: InputFile) -> "list[Worksheet] | None":
    """The sheets of a workbook in any of the three formats, struck values too. None for any other file."""
    from parsing.formats.office import opendocument, xls, xlsx
    from parsing.formats.office.package import opened_package

    if not recognises(source):
        return None
    if source.head.startswith(_OLE):
        with _opened_ole(source) as storage:
            if not _is_workbook(storage):
                return None
        return xls.worksheets(source)
    with opened_package(source) as package:
        package.check_size()
        if package.head("mimetype").startswith(f"{opendocument.FAMILY}spreadsheet".encode()):
            opendocument.refuse_if_locked(package)
            return list(opendocument.worksheets(package))
        for main in package.related("", "officeDocument"):
            if main.startswith("xl/") and main.endswith(".xml"):
                return xlsx.worksheets(package, main)
    return None


@contextmanager
def _opened_ole(source: InputFile) -> Iterator[Any]:
    import olefile

    try:
        with olefile.OleFileIO(str(source.path)) as storage:
            if storage.exists("EncryptedPackage"):
                raise Unreadable("password")
            yield storage
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise Unreadable("damaged") from error


def _is_workbook(storage: Any) -> bool:
    return bool(storage.exists("Workbook") or storage.exists("Book"))


def _summary(storage: Any) -> dict[str, str]:
    try:
        found = storage.getproperties("\x05SummaryInformation", convert_time=True, no_conversion=[10])
    except (OSError, ValueError, struct.error):
        return {}
    code_page = f"cp{found[1] % 65536}" if isinstance(found.get(1), int) else None
    texts = {key: found.get(number) for key, number in _SUMMARY_TEXTS.items()}
    dates = {key: found.get(number) for key, number in _SUMMARY_DATES.items()}
    return as_metadata(
        {key: decode(text, declared=code_page) for key, text in texts.items() if isinstance(text, bytes)}
        | {key: date.replace(tzinfo=UTC) for key, date in dates.items() if isinstance(date, datetime)}
    )
