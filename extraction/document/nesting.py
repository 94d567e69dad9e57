"""Tells which records are part of another, so that a sum counts their amounts once."""

from bisect import bisect_right

from extraction.records import Reading, Record
from parsing.document import ParsedDocument, Row, Table


def with_parents(reading: Reading, doc: ParsedDocument) -> Reading:
    """Sets `Record.part_of` from the document's tables, whichever reader made the records."""
    nested = sorted(
        (row.start, row.end, _parents(row, table))
        for table in doc.tables
        for row in table.rows
        if row.parent is not None
    )
    if not nested:
        return reading

    def marked(record: Record) -> Record:
        for start in (cell.start for cell in record.cells.values() if cell.start is not None):
            at = bisect_right(nested, start, key=lambda row: row[0]) - 1
            if at >= 0 and start < nested[at][1]:
                return record.model_copy(update={"part_of": nested[at][2]})
        return record

    return reading.model_copy(update={"records": [marked(record) for record in reading.records]})


def _parents(row: Row, table: Table) -> list[tuple[int, int]]:
    spans = []
    while row.parent is not None:
        row = table.rows[row.parent]
        spans.append((row.start, row.end))
    return spans
