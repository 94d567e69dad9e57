"""Tells how each layout of a document was read, from where the cells lie. So it holds for any reader."""

from bisect import bisect_right
from collections import Counter, defaultdict

from extraction.document.cells import Source, source_of
from extraction.document.lines import Line, layout_key, lines_of
from extraction.plan import Column, Plan
from extraction.records import Cell, LayoutReading, Provenance, Reading, Record
from parsing.document import ParsedDocument
from parsing.values.text_search import fold

_SAMPLE = 200


def with_layouts(reading: Reading, doc: ParsedDocument, plan: Plan) -> Reading:
    if plan.unit == "document" or reading.method in ("xml", "sections", "fields") or not reading.records:
        return reading
    if not (places := _Places(source_of(doc), reading.records)).lines:
        return reading
    layouts: dict[str, list[Record]] = defaultdict(list)
    for record in reading.records:
        layouts[layout_key(places.line_at(record.start))].append(record)
    guessed = {note.params["column"] for note in reading.notes if note.code == "column_guessed"}
    chosen = {(choice.layout, choice.column) for choice in plan.choices}
    reading.layouts = []
    for number, (key, records) in enumerate(layouts.items()):
        for record in records:
            record.layout = number
        columns = {}
        for column in plan.columns:
            found = places.usual(records[:_SAMPLE], column)
            is_chosen = (key, column.name) in chosen
            is_guess = column.name in guessed and not is_chosen and fold(found.label) != fold(column.name)
            columns[column.name] = found.model_copy(update={"chosen": is_chosen, "guessed": is_guess})
        page = doc.page_at(records[0].start)
        reading.layouts.append(LayoutReading(page=page, rows=len(records), columns=columns))
    return reading


class _Places:
    def __init__(self, source: Source, records: list[Record]) -> None:
        self.text, self.lines = source.text, lines_of(source)
        self.line_starts = [line.start for line in self.lines]
        self.starts = sorted(record.start for record in records)
        self.of_records = {self.line_at(start).index for start in self.starts if self.lines}

    def line_at(self, offset: int) -> Line:
        return self.lines[max(0, bisect_right(self.line_starts, offset) - 1)]

    def usual(self, records: list[Record], column: Column) -> Provenance:
        cells = ((record, record.cells.get(column.name)) for record in records)
        found = Counter(self._of(one, cell, column) for one, cell in cells if cell and cell.basis != "empty")
        ranked = [provenance for provenance, _ in found.most_common()] or [Provenance(kind="none")]
        return next((one for one in ranked if one.kind == "filled"), ranked[0])

    def _of(self, record: Record, cell: Cell, column: Column) -> Provenance:
        if not cell.spans or (cell.basis == "derived" and column.type != "date"):
            return Provenance(kind="derived" if cell.basis == "derived" else "none")
        (start, end), label = cell.spans[0], cell.header or ""
        own, line = self.line_at(record.start), self.line_at(start)
        index = sum(stop < start for _, stop in line.cells)
        if column.per_document:
            return Provenance(kind="document", label=label)
        if line is own and (own.header is None or index >= len(own.cells)):
            return Provenance(kind="line", label=label)
        if line is own:
            first, last = own.cells[index]
            is_part = sum(map(str.isalnum, self.text[first:start] + self.text[end:last])) > 3
            return Provenance(
                kind="part" if is_part else "column", label=own.header_of(index) or "", cell=index + 1
            )
        # A condition may have dropped the row that prints the value.
        is_row = line.kind == "data" and line.header == own.header and sum(a < b for a, b in line.cells) > 1
        if line.index < own.index and (is_row or line.index in self.of_records):
            return Provenance(kind="filled", label=label, cell=index + 1)
        passed = bisect_right(self.starts, start) - bisect_right(self.starts, record.start)
        if passed > 0 or (line.kind == "data" and line.header != own.header):
            return Provenance(kind="elsewhere", label=label)
        return Provenance(kind="details" if line.index > own.index else "heading", label=label)
