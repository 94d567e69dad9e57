"""One reading as the checks look at it: its records, their columns of numbers, and the lines between."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, chain

from extraction.checks.printed import WORD, Figure, Printed
from extraction.checks.report import Report
from extraction.document.cells import Span, decimal_of
from extraction.document.lines import Line
from extraction.document.pay import is_payslip, pay_words
from extraction.document.rows import FoundRecord
from extraction.document.units import with_unit
from extraction.plan import Plan
from extraction.records import Cell
from extraction.roles import LINE_AMOUNTS, Basis, meaning_of
from extraction.vocabulary import keys_of
from parsing.values.numbers import as_text

ZERO = Decimal(0)
_LONGEST_TITLE = 60
_SUMMED_ROLES = ("amount", "net_amount", "gross_amount", "vat_amount", "quantity")


@dataclass
class Series:
    """A column of numbers, with one cell for each record."""

    name: str
    role: str | None
    cells: list[Cell]
    # Whether the user sees it.
    asked: bool
    basis: Basis | None = None
    # By index, the records whose value some arithmetic bears out.
    confirmed: set[int] = field(default_factory=set)

    @cached_property
    def values(self) -> list[Decimal | None]:
        return [decimal_of(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> set[int]:
        return {index for index, value in enumerate(self.values) if value is not None}

    @property
    def is_amount(self) -> bool:
        return self.role in LINE_AMOUNTS


class Subject:
    def __init__(self, printed: Printed, plan: Plan, records: Sequence[FoundRecord]) -> None:
        self.printed, self.plan = printed, plan
        self.order = sorted(range(len(records)), key=lambda index: records[index].start)
        self.records = [records[index] for index in self.order]
        self.starts = [record.start for record in self.records]
        filled = sum(cell.value is not None for record in records for cell in record.cells.values())
        self.report = Report(rows=len(records), filled_cells=filled)
        # The stretches whose rows a total or balance accounts for, from the first row to the last.
        self.accounted: list[Span] = []
        # The starts of the lines of text that print the sum of a group of rows.
        self.sum_lines: set[int] = set()
        # Set where a proof holds, but leaves something open that a wrong reading could hide in.
        self.inconclusive = False
        self._columns: dict[str, list[Cell]] = {}

    def proof(self, code: str, place: Span, **params: str | int | Decimal) -> None:
        self.report.proofs.append(self.printed.note(code, place, **params))

    def problem(
        self, code: str, place: Span, rows: Iterable[int] = (), **params: str | int | Decimal
    ) -> None:
        self.report.problems.append(self.printed.note(code, place, **params))
        self.report.suspect.update(self.order[index] for index in rows)

    def span(self, index: int) -> Span:
        return self.records[index].start, self.records[index].end

    def is_own(self, index: int, cell: Cell) -> bool:
        record = self.records[index]
        return cell.start is not None and record.start <= cell.start < record.end

    def column(self, name: str) -> list[Cell]:
        """Do not change it."""
        if name not in self._columns:
            empty = Cell()
            self._columns[name] = [record.cells.get(name, empty) for record in self.records]
        return self._columns[name]

    def of_role(self, role: str) -> list[Cell]:
        """The cells that the reader gave this role, or else those of the column whose name has it."""
        names = [column.name for column in self.plan.columns if meaning_of(column.name).role == role]
        name, empty = next(iter(names), ""), Cell()
        return [record.roles.get(role) or record.cells.get(name, empty) for record in self.records]

    def _in_printed_scale(self, cell: Cell, role: str | None, name: str) -> Cell:
        """Under a header such as "in TEUR", the totals are printed in thousands too."""
        if (
            cell.start is None
            or cell.end is None
            or cell.text == cell.value
            or not (value := decimal_of(cell))
        ):
            return cell
        source = self.printed.source
        number = source.number(cell.start, cell.end)
        if not number or abs(number.value) == abs(value):
            return cell
        plain = cell.model_copy(update={"value": as_text(number.value.copy_sign(value))})
        stated = with_unit(plain, source.doc, source.convention, role=role, name=name)
        return plain if decimal_of(stated) == value else cell

    def _money(self, name: str) -> list[Cell]:
        """A column of text as numbers, if it holds only amounts. Its name need not say that it does."""
        source, cells = self.printed.source, []
        for cell in self.column(name):
            if cell.value is not None:
                if cell.start is None or cell.end is None or WORD.search(str(cell.value)):
                    return []
                number = source.number(cell.start, cell.end)
                if not number or number.percent or not (number.places == 2 or number.currency):
                    return []
                cell = source.number_cell(number, cell.header)
            cells.append(cell)
        return cells

    @cached_property
    def series(self) -> list[Series]:
        """Amounts first. Among rows, a number that belongs to the whole document is none."""
        found: list[Series] = []
        for column in self.plan.columns:
            if column.type == "number" and (self.plan.unit == "document" or not column.per_document):
                role, basis, _ = meaning_of(column.name)
                cells = [self._in_printed_scale(cell, role, column.name) for cell in self.column(column.name)]
                found.append(Series(column.name, role, cells, True, basis))
            elif column.type == "text" and not column.per_document and (cells := self._money(column.name)):
                found.append(Series(column.name, None, cells, True))
        empty = Cell()
        for role in _SUMMED_ROLES:
            cells = [record.roles.get(role, empty) for record in self.records]
            if all(cell is empty for cell in cells):
                continue
            header = next((cell.header for cell in cells if cell.header), "")
            unasked = Series(header, role, cells, False)
            twins = [one for one in found if one.values == unasked.values]
            for twin in twins:
                twin.role = twin.role if twin.role in _SUMMED_ROLES else role
            found += [] if twins else [unasked]
        return sorted((one for one in found if one.filled), key=lambda one: not one.is_amount)

    @cached_property
    def anchors(self) -> list[Cell | None]:
        """For each record, the cell that makes it one: its amount, else another number, else any cell."""
        anchors: list[Cell | None] = []
        columns = [one.cells for one in self.series]
        for index, (record, *numbers) in enumerate(zip(self.records, *columns, strict=True)):
            for cell in chain(numbers, record.cells.values()):
                if cell.value is not None and self.is_own(index, cell):
                    anchors.append(cell)
                    break
            else:
                anchors.append(None)
        return anchors

    @cached_property
    def own_lines(self) -> list[Line]:
        """For each record, the line of its anchor, or its row of a table if that line is a note under it."""
        lines = []
        for anchor, record in zip(self.anchors, self.records, strict=True):
            first = self.printed.line_at(record.start)
            at = anchor.start if anchor else None
            line = first if at is None or first.start <= at < first.end else self.printed.line_at(at)
            lines.append(first if (first.kind, line.kind) == ("data", "section") else line)
        return lines

    @cached_property
    def other_lines(self) -> list[Line]:
        """The lines outside all records."""
        inside = {
            line.start for record in self.records for line in self.printed.lines_in(record.start, record.end)
        }
        return [line for line in self.printed.lines if line.start not in inside]

    @cached_property
    def other_figures(self) -> list[Figure]:
        return [figure for line in self.other_lines for figure in self.printed.figures(line)]

    @cached_property
    def other_lists(self) -> set[int]:
        """The starts of the lines in tables with other titles, where the rows' own title names the records.

        A title on another page may be that page's banner, so only the pages of the rows count.
        """
        printed, own = self.printed, {line.start for line in self.own_lines}
        page_at = printed.source.doc.page_at
        named: set[int] = set()
        aside: set[int] = set()
        others: list[Line] = []
        for table in printed.source.doc.tables:
            lines = printed.lines_in(table.rows[0].start, table.rows[-1].end) if table.rows else []
            above = printed.line_at(lines[0].start - 1) if lines else None
            if above and above.header is None and len(above.text) < _LONGEST_TITLE:
                if self.is_payslip and "aside" in pay_words(above.text):
                    aside.update(line.start for line in lines)
                if self.names_records(keys_of(above.text)):
                    named.update(line.start for line in lines)
                else:
                    others += lines
        if not own or not own <= named:
            return aside if aside.isdisjoint(own) else set()
        pages = {page_at(start) for start in own}
        return {line.start for line in others if page_at(line.start) in pages}

    def names_records(self, keys: list[str]) -> bool:
        """Whether one of the words is the request's own noun."""
        stem = "".join(keys_of(self.plan.record)[-1:])[:6]
        return len(stem) > 3 and any(key.startswith(stem) for key in keys)

    def before(self, offset: int) -> int:
        """The number of records that begin before this place."""
        return bisect_right(self.starts, offset)

    @cached_property
    def breaks(self) -> list[int]:
        """The indexes of the records at which a group may begin, and the number of records."""
        return sorted({0, len(self.records), *(self.before(line.start) for line in self.other_lines)})

    @cached_property
    def is_dated(self) -> bool:
        """Whether most rows print a date of their own, as bookings do."""
        sample = self.records[:50]
        dated = Counter(bool(self.printed.dates(self.printed.line_at(record.start))) for record in sample)
        return dated[True] > dated[False]

    @cached_property
    def is_payslip(self) -> bool:
        return is_payslip(self.printed.source) and not self.is_dated

    @cached_property
    def parents(self) -> dict[int, int]:
        """For each record whose figures another record includes, the index of that one."""
        by_start = {record.start: index for index, record in enumerate(self.records)}
        return {
            by_start[row.start]: by_start[table.rows[parent].start]
            for table in self.printed.source.doc.tables
            for row in table.rows
            if (parent := row.parent) is not None
            and row.start in by_start
            and table.rows[parent].start in by_start
        }

    def summands(self, series: Series) -> list[Decimal]:
        """A row that its parent includes counts as nothing."""
        return [
            ZERO if value is None or self.parents.get(index) in series.filled else value
            for index, value in enumerate(series.values)
        ]

    def running_sums(self, series: Series) -> list[Decimal]:
        return list(accumulate(self.summands(series), initial=ZERO))

    def confirm(self, series: Series, first: int, stop: int) -> None:
        series.confirmed.update(index for index in range(first, stop) if index not in self.parents)
