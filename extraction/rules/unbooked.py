"""Finds the rows of a bank's export whose status says that no money has moved, such as "Declined"."""

from extraction.checks.verdict import named
from extraction.records import Note, Reading
from extraction.vocabulary import keys_of, lexicon
from parsing.document import ParsedDocument


def _unbooked_rows(doc: ParsedDocument) -> dict[int, str]:
    """The status, by the start of the row."""
    words = lexicon("unbooked")
    return {
        row.start: row.cells[at].text
        for table in doc.tables
        for at, label in enumerate(table.header)
        if words.exact(keys_of(label)) == "header"
        for row in table.data_rows
        if at < len(row.cells) and words.exact(keys_of(row.cells[at].text)) == "state"
    }


def doubt_unbooked(reading: Reading, doc: ParsedDocument) -> None:
    rows = _unbooked_rows(doc)
    records = [record for record in reading.records if record.start in rows] if rows else []
    for record in records:
        record.match = "uncertain"
    if records:
        start, states = records[0].start, named(rows[record.start] for record in records)
        params = {"count": str(len(records)), "values": states}
        reading.notes.append(Note(code="not_booked", params=params, start=start, end=start + 1))
