"""Finds the row of each edit in a document's present reading."""

from collections import defaultdict
from difflib import SequenceMatcher
from functools import cached_property

from extraction.plan import Plan
from extraction.records import Record
from parsing.values.text_search import fold
from tables.results.anchors import Anchors, match_score
from tables.results.models import Edit
from tables.results.outlines import Hashes, Moves, hashes_of, moves, own_columns
from tables.results.table import EMPTY, DocumentOutcome, Row, same_value

LEAST_LIKENESS = 0.7


class Placement:
    """Within one version of a file a row is known by its spans, and across versions by values and order."""

    def __init__(self, document: DocumentOutcome, rows: list[Row], plan: Plan) -> None:
        self.document, self.read, self.plan = document, list(rows), plan
        self.own = [column.name for column in own_columns(plan)]
        self.names = {column.name.casefold(): column.name for column in plan.columns}
        self.anchors = Anchors(document.records, self.own)
        # Rows that the reading lacks, by the first edit that introduced each.
        self.further: dict[Edit, Row] = {}
        self._added: dict[int, Row] = {}
        self._passed_over: dict[int, list[Row]] = defaultdict(list)
        self._moves: dict[int, Moves] = {}
        self._files: dict[int, bool] = {}

    def same_file(self, edit: Edit) -> bool:
        """Whether the edit was made in this very file, even if another parser has read it since."""
        if self._same_text(edit) or not edit.outline_id:
            return self._same_text(edit)
        if edit.outline_id not in self._files:
            assert edit.outline
            self._files[edit.outline_id] = edit.outline.sha256 == edit.document.content.sha256
        return self._files[edit.outline_id]

    def _same_text(self, edit: Edit) -> bool:
        return edit.content_id == self.document.content_id

    def part_of(self, edit: Edit) -> int | None:
        if self._same_text(edit):
            return edit.record.part
        if edit.outline_id:
            return self._moved(edit).parts.get(edit.record.part)
        return None if edit.record.part or self.document.parts else 0

    def row_of(self, edit: Edit) -> Row | None:
        if edit.kind == Edit.Kind.ADD or edit.added_row_id:
            return self._added.get(edit.added_row_id or edit.pk)
        return self._by_spans(edit) if self._same_text(edit) else self._by_values(edit)

    def add_row(self, edit: Edit) -> None:
        if (part := self.part_of(edit)) is None:
            return
        row = self._added[edit.pk] = self._further_row(edit, part)
        if not self.same_file(edit) and self._is_read_now(edit):
            # It would count twice.
            row.record.match = "uncertain"

    def keep_row(self, edit: Edit) -> Row | None:
        """A row that a person has worked on stays, even if the next reading of the file passes over it."""
        if edit.added_row_id or not (self._same_text(edit) and self.anchors.surely_missing(edit.record)):
            return None
        row = self._further_row(edit, edit.record.part)
        self._passed_over[edit.record.start].append(row)
        return row

    def column_of(self, edit: Edit, row: Row | None) -> str | None:
        """By its name or, after a follow-up has renamed it, by the span of its value."""
        if name := self.names.get(edit.column.casefold()):
            return name
        spans = edit.record.cells.get(edit.column, EMPTY).spans
        if not (row and spans and self._same_text(edit)):
            return None
        cells = row.record.cells
        new = [name for name in self.names.values() if name in cells and name not in edit.record.cells]
        found = [name for name in new if cells[name].spans == spans]
        return found[0] if len(found) == 1 else None

    def _by_spans(self, edit: Edit) -> Row | None:
        old = edit.record
        if self.plan.unit == "document":
            of_part = [row for row in self.read if old.part in (0, row.part)]
            if len(of_part) == 1:
                return of_part[0]
        if found := self.anchors.candidates(old):
            if edit.number is None or not edit.outline_id:
                return self.read[found[edit.twin]] if edit.twin < len(found) else None
            if len(found) == 1 and self.anchors.in_same_place(old, found[0]):
                return self.read[found[0]]
            # Only their order tells such rows apart.
            number = self._moved(edit).rows.get(edit.number)
            return self.read[number] if number is not None and number in found else None
        for row in self._passed_over.get(old.start, []):
            if match_score(old, row.record, self.own):
                return row
        # Another reader may give no spans, and read a value differently.
        without_spans = edit.outline_id and not self.anchors.comparable(old)
        return self._by_values(edit) if without_spans else None

    def _by_values(self, edit: Edit) -> Row | None:
        if edit.outline_id and edit.number is not None:
            number = self._moved(edit).rows.get(edit.number)
            row = None if number is None else self.read[number]
            return row if row and (self.plan.unit == "document" or self._is_alike(edit, row)) else None
        # An edit of an earlier release knows only its own row.
        equal = self._equal_rows(edit.record)
        return equal[0] if len(equal) == 1 and not edit.twin and self.part_of(edit) == 0 else None

    def _is_alike(self, edit: Edit, row: Row) -> bool:
        if edit.row_conditions != self.plan.row_conditions:
            # Other conditions bring other rows, and one of those may have the same name.
            cells = edit.record.cells
            shared = [each for each in own_columns(self.plan) if each.name in cells]
            return all(same_value(cells[each.name], row.original(each), each) for each in shared)
        # Hashes cannot tell a corrected spelling from another item at the same price.
        pairs = [
            (fold(str(before))[:200], fold(str(now))[:200])
            for column in own_columns(self.plan)
            if column.type == "text"
            and (before := edit.record.cells.get(column.name, EMPTY).value)
            and (now := row.original(column).value)
        ]
        return not pairs or any(
            one in other or other in one or SequenceMatcher(None, one, other).ratio() >= LEAST_LIKENESS
            for one, other in pairs
        )

    def _equal_rows(self, old: Record) -> list[Row]:
        columns = [
            each for each in own_columns(self.plan) if old.cells.get(each.name, EMPTY).value is not None
        ]
        return [
            row
            for row in self.read
            if columns and all(same_value(old.cells[each.name], row.original(each), each) for each in columns)
        ]

    def _is_read_now(self, edit: Edit) -> bool:
        known = set(self._moved(edit).rows.values()) if edit.outline_id else set()
        return any(int(row.place) not in known for row in self._equal_rows(edit.record))

    @cached_property
    def _hashes(self) -> Hashes:
        return hashes_of(self.document, own_columns(self.plan))

    def _moved(self, edit: Edit) -> Moves:
        assert edit.outline_id
        if edit.outline_id not in self._moves:
            assert edit.outline
            old = Hashes.model_validate(edit.outline.hashes)
            self._moves[edit.outline_id] = moves(old, self._hashes, self.plan)
        return self._moves[edit.outline_id]

    def _further_row(self, edit: Edit, part: int) -> Row:
        cells = {self.names.get(name.casefold(), name): cell for name, cell in edit.record.cells.items()}
        if first := next((record for record in self.document.records if record.part == part), None):
            filled = {name: cell for name, cell in first.cells.items() if cell.value is not None}
            cells |= {name: cell for name, cell in filled.items() if name not in self.own}
        record = edit.record.model_copy(update={"cells": cells, "part": part})
        self.further[edit] = Row(self.document, f"e{edit.pk}", record, dict(cells))
        return self.further[edit]


class KnownPlacement(Placement):
    """For edits that are known to belong to one row. It loads none of the document's other records."""

    def row_of(self, edit: Edit) -> Row | None:
        return next(iter(self.read or self.further.values()), None)

    def keep_row(self, edit: Edit) -> Row | None:
        return None
