"""Warns of pages that could not be read, and of values that rest on doubtful words of a scan."""

from extraction.records import Cell, Note, Record
from parsing.document import ParsedDocument

_MOST_NAMED = 8
_LONGEST = 40


def unread_notes(doc: ParsedDocument) -> list[Note]:
    pages = ", ".join(map(str, doc.unread_pages))
    return [Note(code="unread_pages", params={"pages": pages})] if pages else []


def misreading_notes(doc: ParsedDocument, records: list[Record]) -> list[Note]:
    if not doc.doubts:
        return []
    cells = (cell for record in records for cell in record.cells.values() if _is_doubtful(doc, cell))
    texts = list(dict.fromkeys(_shortened(cell.text or str(cell.value)) for cell in cells))
    named = "; ".join(texts[:_MOST_NAMED] + ["…"] * (len(texts) > _MOST_NAMED))
    return [Note(code="hard_to_read", params={"values": named})] if texts else []


def _is_doubtful(doc: ParsedDocument, cell: Cell) -> bool:
    return cell.value is not None and any(doc.is_doubtful(*span) for span in cell.spans)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
