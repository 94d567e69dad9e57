"""Applies people's edits on top of the extracted rows."""

from collections import defaultdict
from collections.abc import Iterable

from extraction.conditions import Verdict, all_of, judge_row
from extraction.plan import Condition, Plan
from extraction.records import Cell
from parsing.values.text_search import fold
from tables.results.formulas import changes_daily, compute
from tables.results.judging import judge_cells, judged, left_to_table
from tables.results.models import Edit
from tables.results.placement import KnownPlacement, Placement
from tables.results.table import EMPTY, Assignee, Change, DocumentOutcome, ResultTable, Row, same_value

Kind = Edit.Kind


def _lacking(conditions: list[Condition], others: list[Condition]) -> list[Condition]:
    """The conditions that the others lack. A model that replans may change the wording or the values."""

    def same(one: Condition, other: Condition) -> bool:
        same_test = (one.subject, one.values) == (other.subject, other.values) and bool(one.values)
        same_words = one.operator == "about" and fold(one.text) == fold(other.text)
        return one.operator == other.operator and (same_test or same_words)

    return [one for one in conditions if not any(same(one, other) for other in others)]


def apply_edits(table: ResultTable, plan: Plan, edits: Iterable[Edit]) -> int:
    """Edits come oldest first, and hold for identical files alike. Returns how many found no row."""
    of_content: dict[int | None, list[Edit]] = defaultdict(list)
    for edit in (each for each in edits if each.kind != Kind.LINK):
        for content_id in {edit.content_id, edit.present_content_id}:
            of_content[content_id].append(edit)
    judges_all = left_to_table(plan) or any(row.amended for row in table.rows)
    if not (of_content or judges_all or any(document.unjudged for document in table.documents)):
        return 0
    of_document: dict[DocumentOutcome, list[Row]] = {document: [] for document in table.documents}
    for row in table.rows:
        of_document[row.document].append(row)
    for document, rows in of_document.items():
        if document.status != "skipped" and (
            judges_all or document.unjudged or document.content_id in of_content
        ):
            rows[:] = _Layer(Placement(document, rows, plan)).apply(of_content[document.content_id])
    table.rows[:] = [row for rows in of_document.values() for row in rows]
    return len({pk for document in table.documents for pk in document.unplaced})


def apply_to_row(document: DocumentOutcome, row: Row | None, plan: Plan, edits: list[Edit]) -> list[Row]:
    """One row after all of its own edits, unless they remove it. Without `row`, the first edit adds it."""
    return _Layer(KnownPlacement(document, [row] if row else [], plan)).apply(edits)


def _change(edit: Edit) -> Change:
    return Change(edit.pk, edit.by, edit.at, edit.text)


def _marks_seen(edit: Edit) -> list[int]:
    return list(edit.record_data.get("amended", []))


class _Layer:
    """The edits of one document."""

    def __init__(self, place: Placement) -> None:
        self.document, self.plan, self.place = place.document, place.plan, place
        plan = place.plan
        self.columns = {column.name: column for column in plan.columns}
        # A value that follows the calendar would reopen its row every day.
        self.compared = plan.columns_to_read if changes_daily(plan.columns) else plan.columns
        self.computes = any(column.formula for column in self.compared)
        self.on_computed = left_to_table(plan)
        self.corrections: dict[int, Edit] = {}
        # The values that each row's last check saw.
        self.seen: dict[Row, dict[str, Cell]] = {}

    def apply(self, edits: list[Edit]) -> list[Row]:
        """The document's rows as they are after the edits."""
        found = {edit: self._find_or_make_row(edit) for edit in edits}
        self.document.unplaced = []
        for edit, row in found.items():
            if not self._apply(edit, row or self.place.row_of(edit)) and self._is_missed(edit):
                self.document.unplaced.append(edit.pk)
        for row, seen in self.seen.items():
            self._reopen_if_changed(row, seen)
        return [row for row in (*self.place.read, *self._further_rows()) if self._meets_conditions(row)]

    def _find_or_make_row(self, edit: Edit) -> Row | None:
        if edit.kind == Kind.ADD and not edit.undone_at:
            self.place.add_row(edit)
        if (row := self.place.row_of(edit)) or edit.undone_at:
            return row
        corrects = edit.kind == Kind.CORRECT and self.place.column_of(edit, None) in self.place.own
        confirms = edit.kind == Kind.CONFIRM and self._verdict_holds(edit)
        return self.place.keep_row(edit) if corrects or confirms else None

    def _apply(self, edit: Edit, row: Row | None) -> bool:
        """False if it finds no row or column."""
        column = self.place.column_of(edit, row) if edit.column else ""
        if column is None or (edit.kind == Kind.CORRECT and self.columns[column].formula):
            return False
        rows = [row] if row else []
        if edit.kind == Kind.CORRECT and column not in self.place.own:
            # A value of the whole document stands in all its rows.
            part = row.part if row else self.place.part_of(edit)
            rows = [each for each in (*self.place.read, *self.place.further.values()) if each.part == part]
        for each in rows:
            each.edit_ids.append(edit.pk)
            if edit.kind != Kind.COMMENT:
                each.changed_at = max(edit.undone_at or edit.at, each.changed_at or edit.at)
            if not edit.undone_at:
                self._change_row(edit, each, column)
        return bool(rows)

    def _is_missed(self, edit: Edit) -> bool:
        """Not if the row is gone for a reason that the person knows."""
        if edit.undone_at or edit.added_row_id or edit.kind in (Kind.REOPEN, Kind.ASSIGN):
            return False
        if not self.place.same_file(edit):
            return True
        if edit.column:
            return not (self.place.column_of(edit, None) and self._new_conditions(edit))
        return edit.kind != Kind.REJECT and self._verdict_holds(edit) and not self._new_conditions(edit)

    def _change_row(self, edit: Edit, row: Row, column: str) -> None:
        if edit.kind == Kind.ADD:
            row.added = _change(edit)
        elif edit.kind == Kind.CORRECT:
            self._correct(edit, row, column)
        elif edit.kind == Kind.COMMENT:
            row.comments[column] = row.comments.get(column, 0) + 1
        elif edit.kind == Kind.ASSIGN:
            row.assignee = Assignee(edit.assignee_id, edit.text) if edit.assignee_id else None
        elif self._verdict_holds(edit) or (edit.kind == Kind.CONFIRM and row.record.match == "yes"):
            self._judge(edit, row)

    def _correct(self, edit: Edit, row: Row, name: str) -> None:
        column, read = self.columns[name], row.record.cells.get(name, EMPTY)
        row.outdated.pop(name, None)
        typed_in = row.added and name in self.place.own
        before = edit.record.cells.get(edit.column, EMPTY)
        holds = typed_in or self.place.same_file(edit) or same_value(before, read, column)
        if name in row.amended:
            read, holds = row.amended[name][-1].cell, row.amended[name][-1].mark in _marks_seen(edit)
        if holds:
            row.cells[name], row.corrected[name] = edit.cell, _change(edit)
            self.corrections[edit.pk] = edit
            return
        # A new version of the file, or an amendment, gives another value, which the correction must not hide.
        row.cells[name] = read
        row.corrected.pop(name, None)
        if not same_value(edit.cell, read, column):
            row.outdated[name] = edit.cell

    def _judge(self, edit: Edit, row: Row) -> None:
        row.verdict = _change(edit)
        row.confirmed = row.verdict if edit.kind == Kind.CONFIRM else None
        row.rejected = row.verdict if edit.kind == Kind.REJECT else None
        self.seen.pop(row, None)
        if not row.confirmed:
            return
        if edit.corrections is None:
            # An earlier release did not store them.
            corrected = {name: row.cells[name] for name in row.corrected}
        else:
            corrected = {name: Cell.model_validate(data) for name, data in edit.corrections.items()}
        # A cell that could not be read or worked out yet showed nothing to check.
        marks = _marks_seen(edit)
        amended = {name: one.cell for name, own in row.amended.items() for one in own if one.mark in marks}
        if len(amended) < len(marks) or set(row.named_by) - set(edit.record_data.get("named_by", [])):
            # The check was of terms that this viewer does not have, or that may apply no more.
            row.verdict = row.confirmed = None
            return
        read = {name: cell for name, cell in edit.record.cells.items() if not (marks and cell.computed)}
        cells = [(name, cell) for name, cell in (read | amended | corrected).items() if not cell.reason]
        self.seen[row] = {self.place.names.get(name.casefold(), name): cell for name, cell in cells}

    def _reopen_if_changed(self, row: Row, seen: dict[str, Cell]) -> None:
        """A column that was added since, or has gone, reopens nothing."""
        cells = compute(self.compared, row.cells) if self.computes else row.cells
        row.reopened = {
            each.name: seen[each.name]
            for each in self.compared
            if each.name in seen
            and each.name in cells
            and not same_value(seen[each.name], cells[each.name], each)
        }
        # Whoever checked the new value has settled the matter.
        row.outdated = {name: cell for name, cell in row.outdated.items() if name in row.reopened}
        # That an uncertain row belongs in the table still holds.
        if row.reopened and row.record.match == "yes":
            row.confirmed = None

    def _verdict_holds(self, edit: Edit) -> bool:
        """A verdict is tied to its conditions: "not hardware" says nothing once the question is software."""
        if edit.kind == Kind.REOPEN or (edit.kind == Kind.REJECT and edit.record.match == "yes"):
            return True
        if any(each.operator == "about" for each in _lacking(edit.row_conditions, self.plan.row_conditions)):
            return False
        topics = [each for each in self._new_conditions(edit) if each.operator == "about"]
        return edit.kind == Kind.REJECT or all(judge_row(each, edit.record.cells) == "yes" for each in topics)

    def _meets_conditions(self, row: Row) -> bool:
        """A row that a correction takes out of the table's own conditions stays in view, as uncertain."""
        if not (row.corrected or row.amended or self.document.unjudged or self.on_computed):
            return True
        for condition, verdict in judged(row, self.plan):
            later = (self._new_conditions(self.corrections[each.id]) for each in row.corrected.values())
            left_to_us = condition.text in self.document.unjudged
            if condition in self.on_computed:
                # A row that a correction has just taken out stays in view, as below.
                left_to_us = verdict == "unknown" or not row.corrected
            if verdict == "no" and (left_to_us or all(condition in each for each in later)):
                return False
            if verdict == "no" or (verdict == "unknown" and (left_to_us or not condition.subject)):
                row.doubted, row.record.match = True, "uncertain"
        return True

    def _new_conditions(self, edit: Edit) -> list[Condition]:
        return _lacking(self.plan.row_conditions, edit.row_conditions)

    def _further_rows(self) -> list[Row]:
        """Rows kept only by edits. No reader has checked them, so follow-up conditions are applied here."""
        rows = []
        for edit, row in self.place.further.items():
            verdict: Verdict = all_of(judge_cells(each, row.cells) for each in self._new_conditions(edit))
            if verdict == "yes":
                rows.append(row)
            elif verdict == "unknown" and row.added:
                row.record.match = "uncertain"
                rows.append(row)
        return rows
