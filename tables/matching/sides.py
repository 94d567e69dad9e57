"""One side of a match: the rows of a table or a dataset that a viewer may read."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from hashlib import sha256
from zlib import crc32

from django.db.models import Max
from django.urls import reverse
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column, ColumnType
from extraction.records import Cell, Identity, Record
from knowledge.datasets.catalogue import tables_of
from knowledge.datasets.models import Load, Sheet
from knowledge.datasets.query_runner import MOST_ROWS as ROWS_PER_QUERY
from knowledge.datasets.query_runner import query_rows
from knowledge.datasets.switch import require_queries
from knowledge.scope import Scope, not_available
from tables.following.status import ReadingStatus, status_of
from tables.results.current_table import CurrentTable
from tables.results.loader import rows_by_key
from tables.results.models import Table
from tables.results.selection import Selection
from tables.results.sums import Shares
from tables.results.table import DocumentOutcome, Row, Typed, typed
from tenants.errors import Refusal

MOST_ROWS = 100_000
_NO_IDENTITY = Identity()
_TYPES: dict[str, ColumnType] = {"integer": "number", "number": "number", "float": "number"}
_TYPES |= {"date": "date", "timestamp": "date", "boolean": "boolean"}


@dataclass(slots=True)
class Line:
    """A row's values alone, which take a tenth of the memory."""

    key: str
    document_id: int
    path: str
    part: int
    # By column. Numbers have the sign that they count with.
    values: tuple[Typed, ...]
    # Before corrections.
    read: tuple[Typed, ...]
    currency: str = ""
    identity: Identity = field(default_factory=lambda: _NO_IDENTITY)
    uncertain: bool = False
    # The key of the row that it repeats.
    copy_of: str = ""
    # The same for documents whose columns were read from under the same headers.
    layout: int = 0


def _require_size(title: str, rows: int) -> None:
    if rows > MOST_ROWS:
        message = _("“%(title)s” has more than %(limit)s rows, which is the most for one side of a match.")
        raise Refusal(message % {"title": title, "limit": MOST_ROWS})


def _layout_of(document: DocumentOutcome, columns: Sequence[Column]) -> int:
    """Without the headers of numbers, as a list may leave its debit or its credit column empty."""
    places = document.layouts[0].columns if document.layouts else {}
    labels = [places[each.name].label for each in columns if each.type != "number" and each.name in places]
    return crc32(repr(labels).encode())


class TableSide:
    def __init__(self, table: Table, scope: Scope) -> None:
        assert table.extraction is not None
        self.table, self.title, self.url = table, table.title, reverse("tables:table", args=[table.pk])
        self.findings = Findings(None, table.extraction, scope, so_far=True)
        self.columns, self.whole_documents = self.findings.plan.columns, self.findings.plan.unit == "document"

    @cached_property
    def _current(self) -> CurrentTable:
        return CurrentTable(self.findings)

    @cached_property
    def origin(self) -> Hashable:
        """Where its lines come from."""
        files = [(file.entry_id, file.document_id) for file in self._current.files]
        return "table", self.table.pk, sha256(repr(files).encode()).digest()

    @cached_property
    def version(self) -> Hashable:
        """Two viewers for whom it is the same have the same lines."""
        files = sha256(repr([(file.stored, file.path) for file in self._current.files]).encode()).digest()
        return "table", self.table.pk, self.table.revision, files

    @cached_property
    def _status(self) -> ReadingStatus:
        return status_of(self.findings)

    @property
    def pending(self) -> int:
        return self._status.pending

    @property
    def stopped(self) -> str:
        return self._status.stopped

    @property
    def document_ids(self) -> set[int]:
        return {file.document_id for file in self._current.files}

    @property
    def doubtful(self) -> int:
        """How many documents failed or need a look, so that rows may be wrong or missing."""
        return sum(file.check == "review" or file.status == "failed" for file in self._current.files)

    def lines(self) -> Iterator[Line]:
        """A repeated invoice's lines repeat the other's, in their order."""
        lines, by_invoice = list(self._lines()), defaultdict(list)
        if repeats := self._current.repeats:
            for line in lines:
                by_invoice[line.document_id, line.part].append(line)
        for file, parts in repeats.items():
            for part, other in parts.items():
                if originals := by_invoice[other.file.document_id, other.part]:
                    for turn, line in enumerate(by_invoice[file.document_id, part]):
                        line.copy_of = originals[min(turn, len(originals) - 1)].key
        return iter(lines)

    def _lines(self) -> Iterator[Line]:
        found, shares = Selection(self._current), Shares()
        _require_size(self.title, found.count())
        layouts: dict[int, int] = {}
        for row in found.rows():
            if row.rejected:
                continue
            cells = [row.cell(column) for column in self.columns]
            read = values = tuple(map(typed, cells, self.columns))
            if row.corrected:
                read = tuple(typed(row.original(column), column) for column in self.columns)
            if row.identity.credit_note:
                values = tuple(
                    shares.of(row, column).value if row.original(column).additive else value
                    for column, value in zip(self.columns, values, strict=True)
                )
            currency = next((cell.currency for cell in cells if cell.currency), row.identity.currency)
            document, original = row.document, row.document.copy_of
            if document.entry_id not in layouts:
                layouts[document.entry_id] = _layout_of(document, self.columns)
            yield Line(
                *(row.key, document.document_id, document.path, row.part, values, read, currency or ""),
                *(row.identity, row.uncertain, f"{original.entry_id}-{row.place}" if original else ""),
                layout=layouts[document.entry_id],
            )

    def rows(self, lines: Collection[Line]) -> list[Row]:
        return rows_by_key(self.findings, [line.key for line in lines])


class DatasetSide:
    whole_documents, pending, stopped, doubtful = False, 0, "", 0

    def __init__(self, sheet: Sheet, scope: Scope) -> None:
        require_queries()
        self.sheet, self.document = sheet, scope.document(sheet.document_id)
        tables = tables_of(scope, self.document.collection)
        self.title = next((name for name, table in tables.items() if table.sheet_id == sheet.pk), "")
        if not self.title:
            raise not_available(sheet.pk)
        self._table, self.document_ids = tables[self.title], {sheet.document_id}
        self.url = reverse("datasets:tables", args=[self.document.collection.name])
        self.columns = [Column(name=c.name, type=_TYPES.get(c.type, "text")) for c in self._table.columns]

    @property
    def origin(self) -> Hashable:
        return "dataset", self.sheet.pk

    @cached_property
    def version(self) -> Hashable:
        file = Load.objects.filter(sheet=self.sheet).values_list("file", flat=True).first()
        last = self.sheet.batches.aggregate(last=Max("pk"))["last"]
        return "dataset", self.sheet.pk, self.document.path, file, last, self._table.row_count

    def lines(self) -> Iterator[Line]:
        _require_size(self.title, self._table.row_count or 0)
        count, more = 0, True
        while more:
            sql = f"SELECT * FROM data OFFSET {count}"
            result = query_rows({"data": self._table}, sql, limit=ROWS_PER_QUERY)
            for row in result.rows:
                values, count = tuple(map(_typed, row)), count + 1
                yield Line(f"0-{count}", self.document.pk, self.document.path, 0, values, values)
            more = result.truncated

    def rows(self, lines: Collection[Line]) -> list[Row]:
        document = DocumentOutcome(self.document.path, "rows", document_id=self.document.pk)
        rows = []
        for line in lines:
            cells = {
                column.name: _cell(value) for column, value in zip(self.columns, line.values, strict=True)
            }
            rows.append(Row(document, line.key.partition("-")[2], Record(cells=cells), cells))
        return rows


def _typed(value: object) -> Typed:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return number if (number := Decimal(str(value))).is_finite() else None
    return value.date() if isinstance(value, datetime) else value  # type: ignore[return-value]


def _cell(value: Typed) -> Cell:
    if value is None:
        return Cell()
    return Cell(value=value if isinstance(value, bool) else str(value), basis="printed", verified=True)


Side = TableSide | DatasetSide


def side_of(source: Table | Sheet, scope: Scope) -> Side:
    return TableSide(source, scope) if isinstance(source, Table) else DatasetSide(source, scope)
