"""Warns of pages that could not be read, and of values that rest on doubtful words of a scan."""

from extraction.checks.verdict import named
from extraction.records import Cell, Note, Record
from parsing.document import ParsedDocument


def unread_notes(doc: ParsedDocument) -> list[Note]:
    pages = ", ".join(map(str, doc.unread_pages))
    return [Note(code="unread_pages", params={"pages": pages})] if pages else []


def misreading_notes(doc: ParsedDocument, records: list[Record]) -> list[Note]:
    if not doc.doubts:
        return []
    cells = (cell for record in records for cell in record.cells.values() if _is_doubtful(doc, cell))
    values = named(cell.text or str(cell.value) for cell in cells)
    return [Note(code="hard_to_read", params={"values": values})] if values else []


def _is_doubtful(doc: ParsedDocument, cell: Cell) -> bool:
    return cell.value is not None and any(doc.is_doubtful(*span) for span in cell.spans)
