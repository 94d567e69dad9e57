"""Applies people's edits on top of the extracted rows."""

from collections import defaultdict
from collections.abc import Iterable

from extraction.conditions import Verdict, all_of, judge_row
from extraction.plan import Condition, Plan
from extraction.records import Cell, Record
from parsing.values.text_search import fold
from tables.results.anchors import candidates, surely_missing
from tables.results.models import Edit
from tables.results.table import Change, DocumentOutcome, ResultTable, Row


def own_columns(plan: Plan) -> list[str]:
    """Those whose values belong to the row alone."""
    return [column.name for column in plan.columns if plan.unit == "document" or not column.per_document]


def _lacking(conditions: list[Condition], others: list[Condition]) -> list[Condition]:
    """The conditions that the others lack. A model that replans may change the wording or the values."""

    def same(one: Condition, other: Condition) -> bool:
        same_test = (one.subject, one.values) == (other.subject, other.values) and bool(one.values)
        same_words = one.operator == "about" and fold(one.text) == fold(other.text)
        return one.operator == other.operator and (same_test or same_words)

    return [one for one in conditions if not any(same(one, other) for other in others)]


def apply_edits(table: ResultTable, plan: Plan, edits: Iterable[Edit]) -> int:
    """Edits come oldest first, and hold for identical files alike. Returns how many found no row."""
    of_content: dict[int, list[Edit]] = defaultdict(list)
    for edit in edits:
        of_content[edit.content_id].append(edit)
    if not of_content:
        return 0
    of_document: dict[DocumentOutcome, list[Row]] = {document: [] for document in table.documents}
    for row in table.rows:
        of_document[row.document].append(row)
    lost: set[int] = set()
    for document, rows in of_document.items():
        if document.status != "skipped" and document.content_id in of_content:
            layer = _Layer(document, rows, plan)
            lost |= {edit.pk for edit in of_content[document.content_id] if not layer.apply(edit)}
            rows[:] = [row for row in rows if layer.still_meets_conditions(row)] + layer.further_rows()
            layer.correct_own_values(rows)
    table.rows[:] = [row for rows in of_document.values() for row in rows]
    return len(lost)


def _change(edit: Edit) -> Change:
    return Change(edit.pk, edit.by, edit.at)


class _Layer:
    """The edits of one document."""

    def __init__(self, document: DocumentOutcome, rows: list[Row], plan: Plan) -> None:
        self.document, self.read, self.plan = document, list(rows), plan
        self.own = own_columns(plan)
        self.names = {column.name.casefold(): column.name for column in plan.columns}
        self.of_all_rows: list[Edit] = []
        self.corrections: dict[int, Edit] = {}
        # Rows missing from the current reading, keyed by the first edit that introduced each.
        self.further: dict[Edit, Row] = {}

    def apply(self, edit: Edit) -> bool:
        """False if it should have found a row and did not."""
        if edit.kind == Edit.Kind.ADD:
            self._further_row(edit).added = _change(edit)
            return True
        column = self.names.get(edit.column.casefold())
        if edit.kind == Edit.Kind.CORRECT and column not in self.own:
            self.of_all_rows += [edit] if column else []
            return column is not None
        if not column and not self._verdict_holds(edit):
            return True
        row = self._row_of(edit)
        if row is None:
            return edit.kind == Edit.Kind.REJECT or bool(self._new_conditions(edit))
        if column:
            row.cells[column], row.corrected[column] = Cell.model_validate(edit.cell_data), _change(edit)
            self.corrections[edit.pk] = edit
        elif edit.kind == Edit.Kind.CONFIRM:
            row.confirmed, row.rejected = _change(edit), None
        else:
            row.confirmed, row.rejected = None, _change(edit)
        return True

    def _verdict_holds(self, edit: Edit) -> bool:
        """A verdict is tied to its conditions: "not hardware" says nothing once the question is software."""
        if edit.kind == Edit.Kind.REJECT and edit.record.match == "yes":
            return True
        if any(each.operator == "about" for each in _lacking(edit.row_conditions, self.plan.row_conditions)):
            return False
        topics = [each for each in self._new_conditions(edit) if each.operator == "about"]
        return edit.kind == Edit.Kind.REJECT or all(
            judge_row(each, edit.record.cells) == "yes" for each in topics
        )

    def still_meets_conditions(self, row: Row) -> bool:
        """The reader judged a follow-up's condition by the value that it read, not by the corrected one."""
        return not any(
            judge_row(condition, row.cells) == "no"
            for column, change in row.corrected.items()
            for condition in self._new_conditions(self.corrections[change.id])
            if fold(condition.subject) == fold(column)
        )

    def _row_of(self, edit: Edit) -> Row | None:
        if edit.added_row_id:
            return next((row for first, row in self.further.items() if first.pk == edit.added_row_id), None)
        if (
            self.plan.unit == "document"
            and len(self.read) == 1
            and edit.record.part in (0, self.read[0].part)
        ):
            return self.read[0]
        records = self.document.records
        if found := candidates(edit.record, records, self.own):
            return self.read[found[edit.twin]] if edit.twin < len(found) else None
        for first, row in self.further.items():
            if not row.added and candidates(edit.record, [first.record], self.own):
                return row
        # A row that a person has worked on stays, even if the next reading passes over it.
        if edit.kind != Edit.Kind.REJECT and surely_missing(edit.record, records, self.own):
            return self._further_row(edit)
        return None

    def _further_row(self, edit: Edit) -> Row:
        cells = {self.names.get(name.casefold(), name): cell for name, cell in edit.record.cells.items()}
        for record in [each for each in self.document.records if each.part == edit.record.part][:1]:
            filled = {name: cell for name, cell in record.cells.items() if cell.value is not None}
            cells |= {name: cell for name, cell in filled.items() if name not in self.own}
        record = Record(cells=cells, match=edit.record.match, start=edit.record.start, part=edit.record.part)
        self.further[edit] = Row(self.document, f"e{edit.pk}", record, dict(cells))
        return self.further[edit]

    def _new_conditions(self, edit: Edit) -> list[Condition]:
        return _lacking(self.plan.row_conditions, edit.row_conditions)

    def further_rows(self) -> list[Row]:
        """Rows kept only by edits. No reader has checked them, so follow-up conditions are applied here."""
        rows = []
        for edit, row in self.further.items():
            verdict: Verdict = all_of(judge_row(each, row.cells) for each in self._new_conditions(edit))
            if verdict == "yes":
                rows.append(row)
            elif verdict == "unknown" and row.added:
                row.record.match = "uncertain"
                rows.append(row)
        return rows

    def correct_own_values(self, rows: list[Row]) -> None:
        for edit in self.of_all_rows:
            column, cell = self.names[edit.column.casefold()], Cell.model_validate(edit.cell_data)
            for row in rows:
                if row.part == edit.record.part:
                    row.cells[column], row.corrected[column] = cell, _change(edit)
