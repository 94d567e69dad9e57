"""A result table as plain data: documents, their rows, and what people changed in them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal
from zlib import crc32

from extraction.checks.verdict import Check
from extraction.plan import Column
from extraction.records import Cell, Identity, LayoutReading, Record, unverified
from tables.results.remarks.records import Invoice, Remark
from tables.results.repeats import mark_copies

Status = Literal["rows", "no_rows", "skipped", "failed"]
State = Literal["open", "checked", "rejected"]
Typed = Decimal | date | bool | str | None
EMPTY = Cell()


@dataclass(eq=False)
class DocumentOutcome:
    """The outcome for one document. `reason`, `notes` and `proofs` are translated messages."""

    path: str
    status: Status
    records: Sequence[Record] = field(default_factory=list)
    partial: bool = False
    reason: str | None = None
    notes: list[str] = field(default_factory=list)
    check: Check = "read"
    proofs: list[str] = field(default_factory=list)
    method: str = ""
    identity: Identity = field(default_factory=Identity)
    # Where the file holds several documents: each of them, by its number.
    parts: dict[int, Identity] = field(default_factory=dict)
    layouts: list[LayoutReading] = field(default_factory=list)
    collection: str = ""
    document_id: int = 0
    # Tells two readings of one document apart.
    entry_id: int = 0
    # Identical files share it; 0 where it is not known.
    content_id: int = 0
    # It came to a saved table after that was made.
    is_new: bool = False
    # As in `Entry`.
    unjudged: list[str] = field(default_factory=list)
    # Set by the table: the first of several identical files.
    copy_of: "DocumentOutcome | None" = field(default=None, repr=False)
    # By part: its remarks, the invoice that it repeats, and the columns in which another counts for it.
    remarks: dict[int, list[Remark]] = field(default_factory=dict, repr=False)
    repeats: dict[int, Invoice] = field(default_factory=dict, repr=False)
    uncounted: dict[int, frozenset[str]] = field(default_factory=dict, repr=False)
    # The ids of the edits that find no row or column in this reading.
    unplaced: list[int] = field(default_factory=list)

    def identity_of(self, part: int) -> Identity:
        if not self.parts:
            return self.identity
        # An added row may belong to none of several documents.
        return self.parts.get(part) or Identity(currency=self.identity.currency)

    @property
    def key(self) -> Hashable:
        """The same however often the document is loaded."""
        return self.entry_id or self

    @property
    def namesakes(self) -> list[str]:
        """The paths of a few files with the same seller and number."""
        paths = (
            invoice.file.path
            for part, remarks in self.remarks.items()
            for remark in remarks
            if remark.kind in ("repeated", "same_number")
            for invoice in remark.marked
            if (invoice.file.entry_id, invoice.part) != (self.entry_id, part)
        )
        return list(dict.fromkeys(paths))

    def __post_init__(self) -> None:
        if self.partial or self.status == "failed":
            self.check = "review"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


@dataclass(frozen=True)
class Change:
    """Who changed something, and when."""

    id: int
    by: str
    at: datetime
    reason: str = ""


@dataclass(frozen=True)
class Assignee:
    member_id: int
    email: str


@dataclass(frozen=True)
class Amendment:
    entry_id: int
    document_id: int
    part: int
    path: str
    # It takes effect on a later day.
    pending: bool = False

    @property
    def key(self) -> str:
        return f"{self.entry_id}.{self.part}"


@dataclass(frozen=True)
class Amended:
    by: Amendment
    # Its places are in the amendment's text.
    cell: Cell

    @property
    def mark(self) -> int:
        """How an edit remembers that its author saw this value, without holding another document's words."""
        return crc32(repr((self.by.document_id, self.cell.value)).encode())


@dataclass(eq=False, slots=True)
class Row:
    document: DocumentOutcome
    # The record's index in its document; for a row that a person added or kept, "e" and that change's id.
    place: str
    # As it was read. `cells` has the corrections.
    record: Record
    cells: dict[str, Cell]
    corrected: dict[str, Change] = field(default_factory=dict)
    confirmed: Change | None = None
    rejected: Change | None = None
    added: Change | None = None
    # The latest check, rejection or reopening.
    verdict: Change | None = None
    # The values that were checked, by column, where they have changed since.
    reopened: dict[str, Cell] = field(default_factory=dict)
    # Corrections that no longer apply, because a new version of the file gives another value.
    outdated: dict[str, Cell] = field(default_factory=dict)
    # Its record's match is uncertain: its current values may not meet the conditions, or be in force.
    doubted: bool = False
    assignee: Assignee | None = None
    # How many there are, by column.
    comments: dict[str, int] = field(default_factory=dict)
    # The ids of all its edits, undone ones too, and when one that is no comment was last made or undone.
    edit_ids: list[int] = field(default_factory=list)
    changed_at: datetime | None = None
    # Of a contract, in the order in which they apply; and by column, the values that they have set.
    amendments: list[Amendment] = field(default_factory=list)
    amended: dict[str, list[Amended]] = field(default_factory=dict)
    # As in `Paper`.
    named_by: list[int] = field(default_factory=list)

    @property
    def amended_marks(self) -> list[int]:
        return [values[-1].mark for values in self.amended.values()]

    @property
    def state(self) -> State:
        return "rejected" if self.rejected else "checked" if self.confirmed and not self.reopened else "open"

    @property
    def stamp(self) -> str:
        """Changes with each decision on the row, and with the values that were read."""
        cells = self.record.cells.items()
        values = repr(sorted((name, c.value) for name, c in cells if c.value is not None and not c.computed))
        values += "".join(map(str, sorted(self.amended_marks + self.named_by)))
        return f"{microseconds(self.changed_at)}-{crc32(values.encode()):x}"

    @property
    def key(self) -> str:
        return f"{self.document.entry_id}-{self.place}"

    @property
    def is_new(self) -> bool:
        return self.document.is_new

    @property
    def part(self) -> int:
        return self.record.part

    @property
    def identity(self) -> Identity:
        return self.document.identity_of(self.part)

    @property
    def warnings(self) -> list[Remark]:
        """The remarks for which a person should look at it."""
        return [remark for remark in self.document.remarks.get(self.part, []) if remark.needs_look]

    @property
    def uncertain(self) -> bool:
        return self.record.match == "uncertain" and not (self.confirmed or self.rejected)

    @property
    def changed(self) -> bool:
        return bool(self.corrected or self.confirmed or self.rejected or self.added)

    def cell(self, column: Column) -> Cell:
        return self.cells.get(column.name, EMPTY)

    def original(self, column: Column) -> Cell:
        return self.record.cells.get(column.name, EMPTY)

    def is_unverified(self, column: Column) -> bool:
        return unverified(self.cell(column)) and not self.entered(column)

    def is_certain(self, columns: Iterable[Column]) -> bool:
        """Whether the row may count in a certain sum of any of its numbers."""
        return not self.uncertain and not any(c.type == "number" and self.is_unverified(c) for c in columns)

    def entered(self, column: Column) -> Change | None:
        """The change by which a person typed this cell."""
        if column.name in self.corrected:
            return self.corrected[column.name]
        if not self.added:
            return None
        # An added row takes the document's own values from the rows that were read.
        of_part = (record for record in self.document.records if record.part == self.part)
        taken = any(self.cell(column) == record.cells.get(column.name) for record in islice(of_part, 1))
        return None if taken or self.cell(column).value is None else self.added


@dataclass
class ResultTable:
    columns: list[Column]
    documents: list[DocumentOutcome]
    usage: dict[str, int] = field(default_factory=lambda: {"calls": 0, "input_tokens": 0, "output_tokens": 0})
    request: str = ""
    # Translated sentences on coverage and limits, included in every export.
    remarks: list[str] = field(default_factory=list)
    # Remarks on what a ranking left out; also included in `remarks`.
    rank_remarks: list[str] = field(default_factory=list)
    invoice_remarks: list[Remark] = field(default_factory=list)

    def __post_init__(self) -> None:
        mark_copies(self.documents)

    @cached_property
    def rows(self) -> list[Row]:
        """In the documents' order, rejected ones included."""
        return [
            Row(document, str(index), record, dict(record.cells))
            for document in self.documents
            for index, record in enumerate(document.records)
        ]

    @property
    def kept_rows(self) -> list[Row]:
        return [row for row in self.rows if not row.rejected]

    @property
    def has_match(self) -> bool:
        return any(row.record.match == "uncertain" or row.rejected for row in self.rows)

    @property
    def several_collections(self) -> bool:
        return len({document.collection for document in self.documents}) > 1


def microseconds(moment: datetime | None) -> int:
    return round(moment.timestamp() * 1_000_000) if moment else 0


def typed(cell: Cell, column: Column) -> Typed:
    """The value in its column's type, or as text where it does not fit that type."""
    value, kind = cell.value, column.type
    if isinstance(value, str):
        return value if kind == "text" else _parsed(value, kind)
    if isinstance(value, list):
        return "; ".join(value) or None
    # Words in place of a date or a number, such as "perpetual".
    return cell.text or None if value is None and not cell.redacted else value


@lru_cache(maxsize=4096)
def _parsed(value: str, kind: str) -> Typed:
    try:
        if kind == "number" and (number := Decimal(value)).is_finite() and abs(number.adjusted()) < 40:
            return number
        if kind == "date":
            return date.fromisoformat(value)
    except (InvalidOperation, ValueError):
        pass
    return value


def same_value(one: Cell, other: Cell, column: Column) -> bool:
    """12 equals 12.00. An amount without a currency equals that with any."""
    if one.currency and other.currency and one.currency != other.currency:
        return False
    return typed(one, column) == typed(other, column)
