"""Reads a file of any supported format. A new format is one module and one line in `FORMATS`."""

from importlib import import_module
from pathlib import Path

from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile

# Raise this when the same file would be read differently, so that stored documents are read again.
READER_VERSION = 9
MAX_BYTES = 500 * 1024 * 1024

# Modules with `recognises` and `read`. The first that recognises a file reads it; the rest are not imported.
FORMATS = (
    "pdf.reader",
    "containers",
    "images",
    "rtf",
    "invoice_xml",
    "camt",
    "swift",
    "mail.eml",
    "web_page",
    "separated",
    "markdown",
    "plain",
)
# A file of such a name that no format recognises has lost its beginning.
_BINARY_SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".xls", ".msg", ".zip", ".png", ".jpg")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable("too_large", f"{MAX_BYTES // 2**20} MB")
    if not size:
        raise Unreadable("empty")


def read_file(path: str, name: str) -> ParsedDocument:
    """`name` is the file's name as the user knows it. It decides only where the content cannot."""
    return read_source(InputFile(Path(path), name))


def read_source(source: InputFile) -> ParsedDocument:
    check_size(source.path.stat().st_size)
    modules = (import_module(f"parsing.formats.{name}") for name in FORMATS)
    reader = next((module for module in modules if module.recognises(source)), None)
    if reader is None:
        damaged = source.suffix in _BINARY_SUFFIXES
        raise Unreadable("damaged") if damaged else Unreadable("unsupported", source.suffix)
    doc: ParsedDocument = reader.read(source)
    if (not doc.text or doc.text.isspace()) and not doc.invoice_xml:
        raise Unreadable("no_text" if doc.unread_pages else "empty")
    return doc
