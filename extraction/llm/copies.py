"""What a recipe copies from a document, be it the rules' or a model's, and what the checks say of it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from extraction.checks.printed import Printed
from extraction.checks.report import Report
from extraction.document.cells import Source, derived
from extraction.document.choice_columns import as_choice
from extraction.document.lines import Line
from extraction.document.rows import FoundRecord
from extraction.document.windows import Span
from extraction.kinds import BILLS, kind_of
from extraction.llm.copied_rows import in_column
from extraction.llm.fit import on_asked_basis
from extraction.llm.notation import LayoutRecipe, column_type
from extraction.llm.questions import LINE_AMOUNT, Question, Questions
from extraction.llm.reports import LEFT_OVER, check_rows
from extraction.llm.results import FoundRow
from extraction.plan import Column, Plan
from extraction.recipes.choices import chosen_cells
from extraction.recipes.executor import Run, execute
from extraction.recipes.overlaps import borrowed_fields, crowded_records
from extraction.recipes.recipe import Lines
from extraction.recipes.selection import select
from extraction.records import Cell, Note
from extraction.roles import role_of
from extraction.rules.column_sources import field_name
from extraction.rules.column_values import DocumentValues, document_role
from extraction.rules.record_search import RecordSearch
from extraction.rules.record_values import record_cell

_ON_EVERY_BILL = ("document_number", "issue_date", "total")


@dataclass
class Copy:
    """A row lacks the keys of the columns that are left to the model."""

    rows: list[FoundRow]
    report: Report
    # The values of the whole document that came with the rows.
    fields: dict[str, Cell] = field(default_factory=dict)
    # Lines that look like records and that the recipe does not explain, and those that it leaves to be read.
    left_over: list[Span] = field(default_factory=list)
    prose: list[Span] = field(default_factory=list)
    # Of the lines that look like records, those that the recipe takes values from, and those it dismisses.
    consulted: list[Span] = field(default_factory=list)
    dismissed: list[Span] = field(default_factory=list)
    run: Run | None = None

    @property
    def gaps(self) -> Counter[str]:
        found = self.run.found if self.run else []
        return Counter(key for one in found for key, cell in one.record.cells.items() if cell.value is None)

    @cached_property
    def filled(self) -> set[str]:
        keys = {
            key
            for row in self.rows
            for key, cell in row.cells.items()
            if cell.basis != "empty" or cell.header
        }
        return keys - {LINE_AMOUNT}

    @property
    def problems(self) -> list[Note]:
        """Those that another recipe might solve."""
        ignored = {"hard_to_read", *(() if self.left_over else LEFT_OVER)}
        return [problem for problem in self.report.problems if problem.code not in ignored]

    @property
    def is_sound(self) -> bool:
        """A printed total, balance or count bears the rows out, and nothing speaks against them."""
        return bool(self.rows) and self.report.complete and not self.problems

    @property
    def rank(self) -> tuple[bool, int, bool, bool, tuple[int, ...]]:
        """A check that passes says little of a copy that lacks columns."""
        troubled = bool(self.problems)
        return bool(self.rows), len(self.filled), self.is_sound, not troubled, self.report.rank * troubled


class Copier:
    """One document and one plan."""

    def __init__(self, values: DocumentValues, plan: Plan, questions: Questions) -> None:
        self.values, self.plan, self.questions = values, plan, questions
        self.source: Source = values.source
        self.columns = {
            q.key: Column(name=q.name, type=column_type(q), per_document=q.per_document)
            for q in questions.values
            if q.type != "boolean"
        }

    @cached_property
    def printed(self) -> Printed:
        return Printed(self.source)

    @property
    def lines(self) -> Sequence[Line]:
        return self.printed.all_lines

    def report(self, rows: Sequence[FoundRow], fields: dict[str, Cell]) -> Report:
        rows, _ = on_asked_basis(rows, self.questions, self.values)
        return check_rows(self.printed, self.plan, self.questions, rows, fields)

    def by_rules(self) -> Copy:
        """Without the columns that the rules guess or do not find."""
        if kind_of(self.plan) == "section":
            return Copy([], Report())
        values = self.values
        columns = {key: column for key, column in self.columns.items() if key != LINE_AMOUNT}
        plan = self.plan.model_copy(update={"row_conditions": []})
        billed = values.head.kind in ("invoice", "credit_note")
        found = RecordSearch(self.printed, plan, list(columns.values()), billed=billed).find(kind_of(plan))
        side = found.items.basis if found.items else None
        guessed = found.guesses(list(columns.values()))
        rows = [
            FoundRow(start=one.start, end=one.end, cells={}, roles=one.roles, copied=True, by_rules=True)
            for one in found.records
        ]
        fields: dict[str, Cell] = {}
        for key, column in columns.items():
            if column.per_document:
                cell = values.cell(column)
                fields |= {key: cell} if rows and cell.header and cell.verified else {}
            elif column.name not in guessed:
                cells = [record_cell(values, record, column, side) for record in found.records]
                # What no record prints itself, the rules look for anywhere in the document.
                is_own = any(field_name(column) in record.cells for record in found.records) or all(
                    cell.start is not None and row.span.holds(cell.start)
                    for row, cell in zip(rows, cells, strict=True)
                )
                whole = None if is_own else values.cell(column)
                if any(cell.basis != "empty" and cell != whole for cell in cells):
                    for row, cell in zip(rows, cells, strict=True):
                        row.cells[key] = cell
        return self._checked(rows, fields)

    def by_recipe(self, written: LayoutRecipe) -> Copy:
        run = execute(written.recipe, self.source, self.lines)
        records, sourced, borrowed = run.records, written.sourced, borrowed_fields(run)
        given, crowded = {*sourced, *written.absent}, crowded_records(run)
        asked = [
            q for q in self.questions.values if q.key in self.columns and (q.key in given or q.role == "page")
        ]
        rows = [
            FoundRow(
                start=record.start,
                end=record.end,
                cells={q.key: self._cell(q, record) for q in asked if not q.per_document},
                roles=record.roles,
                copied=True,
                borrowed=borrowed.get(id(record), []),
                is_crowded=id(record) in crowded,
                inapplicable=sorted(sourced - record.cells.keys()),
            )
            for record in records
        ]
        fields: dict[str, Cell] = {}
        for question in (question for question in asked if question.per_document and records):
            printing = (one for one in records if one.cells.get(question.key, Cell()).basis != "empty")
            cell = self._cell(question, next(printing, records[0]))
            fields |= {question.key: cell} if cell.verified or question.key in written.absent else {}
        prose = self._selected(written.read)
        copy = self._checked(rows, fields)
        ignored, consulted = set(self._selected(written.ignore)), self._consulted(run)
        # A row of a register that no record needs is no record either.
        ignored |= self._lines_at(
            (one.record.start, one.record.end) for one in run.found if one.kind.is_auxiliary
        )
        explained = {*ignored, *consulted, *prose}
        return replace(
            copy,
            left_over=[span for span in copy.left_over if span not in explained],
            prose=prose,
            consulted=[span for span in copy.left_over if span in consulted],
            dismissed=[span for span in copy.left_over if span in ignored],
            run=run,
        )

    def _consulted(self, run: Run) -> set[Span]:
        """The lines that gave a record a value, with the other lines of the same entry of their list."""
        cells = (cell for record in run.records for cell in record.cells.values())
        places = {span for cell in cells for span in cell.spans}
        for other in (one.record for one in run.found if one.kind.is_auxiliary):
            if any(
                span in places
                for cell in other.cells.values()
                for span in cell.spans
                if other.start <= span[0] < other.end
            ):
                places.add((other.start, other.end))
        return self._lines_at(places)

    def _lines_at(self, places: Iterable[tuple[int, int]]) -> set[Span]:
        return {Span(line.start, line.end) for place in places for line in self.printed.lines_in(*place)}

    def completed(self, sound: Copy, other: Copy) -> Copy:
        """The sound copy, with the columns that it lacks from the other's rows on the same lines."""
        starts = [row.start for row in other.rows]
        rows = []
        for row in sound.rows:
            near = other.rows[max(0, (at := bisect_right(starts, row.start)) - 1) : at + 1]
            cells = next((one.cells for one in near if one.span.overlaps(row.span)), {})
            rows.append(row.model_copy(update={"cells": cells | row.cells}))
        return self._checked(rows, other.fields | sound.fields)

    def missed_fields(self, fields: dict[str, Cell]) -> tuple[dict[str, Cell], list[Note]]:
        """What every bill has, the model did not give, and the rules find under a label.

        A value under the label of something else, such as the day of delivery, comes with a note.
        """
        cells, notes = {}, []
        for key, column in self.columns.items() if self.values.head.kind in BILLS else ():
            role = document_role(column.name)
            if role not in _ON_EVERY_BILL or fields.get(key) != Cell():
                continue
            cell = self.values.cell(column)
            if cell.header and cell.spans:
                cells[key] = cell
                if document_role(cell.header) != role:
                    place = cell.spans[0]
                    notes += [self.printed.note("other_header", place, column=column.name, found=cell.header)]
        return cells, notes

    def with_choices(self, rows: list[FoundRow]) -> list[FoundRow]:
        """A source that a person has chosen goes before whatever was read."""
        rows = [row.model_copy(update={"cells": dict(row.cells)}) for row in rows]
        for key, column in self.columns.items():
            chosen = chosen_cells(self.printed, self.plan.choices, column, [row.start for row in rows])
            for index, cell in chosen.items():
                rows[index].cells[key] = self.values.marked(cell, role_of(column.name), column)
        return rows

    def _checked(self, rows: list[FoundRow], fields: dict[str, Cell]) -> Copy:
        """The checks see the columns that were copied, as the model has yet to fill the others."""
        for question in (question for question in self.questions.values if question.choices):
            # Which choice other words mean is left to the model.
            for cells in (fields, *(row.cells for row in rows)):
                if as_choice(cells.get(question.key, Cell()), question.choices).reason:
                    del cells[question.key]
        keys = {key for row in rows for key in row.cells} | set(fields)
        copied = replace(self.questions, values=tuple(q for q in self.questions.values if q.key in keys))
        checked, _ = on_asked_basis(rows, copied, self.values)
        report = check_rows(self.printed, self.plan, copied if rows else self.questions, checked, fields)
        return Copy(rows, report, fields, [Span(*span) for span in report.left_over])

    def _selected(self, selections: Iterable[Lines]) -> list[Span]:
        return sorted({Span(line.start, line.end) for one in selections for line in select(self.lines, one)})

    def _cell(self, question: Question, record: FoundRecord) -> Cell:
        cell = record.cells.get(question.key) or Cell()
        if cell.basis == "empty" and question.role == "page":
            page = self.source.doc.page_at(record.start)
            return derived(str(page), self.source.printed(None, record.start, record.end))
        if cell.basis != "printed" or question.key == LINE_AMOUNT:
            return cell
        role = question.role or role_of(cell.header or "")
        cell = self.values.marked(cell, role, self.columns[question.key]) if question.type != "text" else cell
        return in_column(question, cell, self.printed.line_at(cell.start or 0).header or ())
