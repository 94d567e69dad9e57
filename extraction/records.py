"""What a reader returns for one document. Spans point into the parsed document's text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Literal, NoReturn

from pydantic import BaseModel, Field, TypeAdapter

Value = str | bool | list[str] | None


class Quote(BaseModel):
    """Words of the source; without a span if code could not find them."""

    text: str
    start: int | None = None
    end: int | None = None
    page: int | None = None


class Reason(BaseModel):
    code: str
    # The column, value or currencies that it is about.
    subject: str = ""


class Note(BaseModel):
    """Something that the user must be told about a document. `extraction.notes` words it."""

    code: str
    params: dict[str, str] = {}
    # The place that it is about, if it has one.
    start: int | None = None
    end: int | None = None
    page: int | None = None
    # As in `Record`.
    part: int = 0


class _Nothing(list[Any]):
    """The one empty list that cells share. Two of their own would be a third of their memory."""

    def __hash__(self) -> int:  # type: ignore[override]
        return 0

    def __iadd__(self, items: Iterable[Any]) -> list[Any]:  # type: ignore[override,misc]
        return list(items)

    def _refuse(self, *arguments: Any) -> NoReturn:
        raise TypeError("This list is shared. Add to it with +=.")

    append = extend = insert = __setitem__ = _refuse


_NOTHING = _Nothing()


@dataclass(slots=True)
class Cell:
    """Used like the models around it. As one of them it would take four times the memory."""

    # A decimal string, an ISO date, text, a list of texts or a boolean.
    value: Value = None
    text: str | None = None
    basis: Literal["printed", "derived", "empty"] = "empty"
    verified: bool = False
    start: int | None = None
    end: int | None = None
    page: int | None = None
    quotes: list[Quote] = _NOTHING
    # The column header or field label printed with the value.
    header: str | None = None
    # Set on amounts of money: the ISO code where the document shows one, else "".
    currency: str | None = None
    # Whether a sum over the column means something: true for line amounts, false for prices and rates.
    additive: bool = False
    redacted: bool = False
    # Other values that the document gives for the same cell.
    conflicts: list["Cell"] = _NOTHING
    # Worked out by its column's formula.
    computed: bool = False
    # Why code left it empty.
    reason: Reason | None = None
    # How a deadline was worked out. `tables.results.reasons` words them.
    steps: list[Note] | None = None
    # In a table of contracts: the number of the section that it stands in.
    section: str | None = None

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Where the value and its quotes stand in the document's text."""
        places = [(self.start, self.end), *((quote.start, quote.end) for quote in self.quotes)]
        return [(start, end) for start, end in places if start is not None and end is not None]

    @staticmethod
    def model_validate(data: object) -> "Cell":
        return _CELL.validate_python(data)

    def model_dump(self, *, exclude_defaults: bool = False) -> dict[str, Any]:
        data: dict[str, Any] = _CELL.dump_python(self, exclude_defaults=exclude_defaults)
        return data

    def model_copy(self, *, update: Mapping[str, Any] | None = None) -> "Cell":
        """`dataclasses.replace` takes three times as long."""
        copy = Cell(*_values_of(self))
        for name, value in (update or {}).items():
            setattr(copy, name, value)
        return copy


_CELL = TypeAdapter(Cell)
_values_of = attrgetter(*(each.name for each in fields(Cell)))


def unverified(cell: Cell) -> bool:
    return not (cell.verified or cell.redacted or absent(cell)) and (
        cell.value is not None or bool(cell.text)
    )


def absent(cell: Cell) -> bool:
    """A no that rests on a full read, and so has nothing to quote."""
    return cell.value is False and cell.basis == "derived" and not (cell.quotes or cell.computed)


class Record(BaseModel):
    cells: dict[str, Cell]
    match: Literal["yes", "uncertain"] = "yes"
    start: int = 0
    # The spans of the table rows whose figures include this record's, the nearest first.
    part_of: list[tuple[int, int]] = Field(default_factory=list)
    # Which of the file's documents it is from, counted from 1; 0 where the file holds only one.
    part: int = 0
    # For an uncertain record: how near its words are to the topic that no rule could judge, from -1 to 1.
    likeness: float | None = None
    # Its index in the reading's `layouts`.
    layout: int = 0


class Deduction(BaseModel):
    """Down payments that an invoice takes off. Amounts are decimal strings without a sign."""

    # Whatever may be their invoices' numbers, and the amounts beside them.
    numbers: list[str] = []
    amounts: list[str] = []
    # The invoice's own figures that include them, and those that do not.
    before: list[str] = []
    remaining: list[str] = []
    # False where its lines bill only the rest.
    from_lines: bool = True


class Billing(BaseModel):
    """What an invoice or a credit note says on its payment, whatever columns were asked for."""

    # Decimal strings, with the printed sign: the total with tax, and what remains after down payments.
    total: str | None = None
    due: str | None = None
    net: str | None = None
    iban: str | None = None
    # All of the seller's, without spaces.
    ibans: list[str] = []
    buyer: str | None = None
    # The buyer's order, and the invoice that a credit note corrects.
    order: str | None = None
    corrects: str | None = None
    # The cash discount in percent, "0" where the terms offer none, and the last day for it.
    discount: str | None = None
    discount_until: str | None = None
    # Whatever else on a credit note may be the number of an invoice.
    named: list[str] = []
    # It speaks of a down payment, and so may be one.
    in_advance: bool = False
    deduction: Deduction | None = None


class Replacement(BaseModel):
    """Words of a contract that an amendment replaces. Without any, it deletes the section."""

    section: str = ""
    old: str = ""
    new: str = ""
    quote: Quote
    verified: bool = False


class Agreement(BaseModel):
    """Folded words that name a contract: its own, or those by which an amendment cites it."""

    is_amendment: bool = False
    nouns: list[str] = []
    numbers: list[str] = []
    dates: list[str] = []
    parties: list[str] = []
    # Of an amendment: the day from which it applies, and whether it fails the table's conditions by itself.
    effective: str | None = None
    unmet: bool = False
    replacements: list[Replacement] = []
    # Of any other document: the words by which it names a contract other than itself.
    cites: "Agreement | None" = None
    is_letter: bool = False


class Identity(BaseModel):
    """What a document says about itself, for sums and for noticing the same invoice twice."""

    # An entry of the vocabulary's section `titles`, such as "invoice" or "reminder".
    kind: str | None = None
    seller: str | None = None
    number: str | None = None
    date: str | None = None
    currency: str | None = None
    credit_note: bool = False
    # For a credit note with printed lines: whether all of them together are negative already.
    lines_negative: bool | None = None
    billing: Billing | None = None
    # Only in a table of contracts.
    agreement: Agreement | None = None


class Provenance(BaseModel, frozen=True):
    """Where a column's values stand, seen from their record."""

    kind: Literal[
        "column", "part", "filled", "line", "details", "heading", "elsewhere", "document", "derived", "none"
    ]
    # The printed header or label, and for a table's column its number from 1.
    label: str = ""
    cell: int = 0
    guessed: bool = False
    chosen: bool = False


class LayoutReading(BaseModel):
    """How the records of one layout were read. `page` is that of the first of them."""

    page: int
    rows: int
    columns: dict[str, Provenance]


class Reading(BaseModel):
    records: list[Record] = []
    # How the document was read.
    method: Literal["table", "fields", "sections", "xml", "model", "mapped_table"]
    # Set if the document contradicts a condition on documents; it then has no records.
    skipped: Note | None = None
    # Records that were found and that the conditions on rows dropped.
    dropped: int = 0
    partial: bool = False
    notes: list[Note] = []
    # What the checks found to hold, and whether that proves the records. See `extraction.checks.verdict`.
    proofs: list[Note] = []
    proved: bool = False
    identity: Identity = Identity()
    # Where the file holds several documents: each of them, by its number.
    parts: dict[int, Identity] = {}
    layouts: list[LayoutReading] = []

    def rename_columns(self, names: Mapping[str, str | None]) -> None:
        """A column whose new name is None goes, with the notes on it."""

        def renamed(name: str) -> str | None:
            return names.get(name, name)

        for record in self.records:
            record.cells = {new: cell for name, cell in record.cells.items() if (new := renamed(name))}
        for layout in self.layouts:
            layout.columns = {new: place for name, place in layout.columns.items() if (new := renamed(name))}
        for notes in (self.notes, self.proofs):
            for note in notes:
                if "column" in note.params:
                    note.params["column"] = renamed(note.params["column"]) or ""
                if "columns" in note.params:
                    note.params["columns"] = ", ".join(
                        filter(None, map(renamed, note.params["columns"].split(", ")))
                    )
            notes[:] = [note for note in notes if "" not in map(note.params.get, ("column", "columns"))]
