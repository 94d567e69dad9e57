"""What is matched, under which rule, and what comes of it."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field

Kind = Literal["payments", "order-lines", "columns"]
Status = Literal["matched", "differs", "suggested"]
Value = Decimal | date | bool | str | None
ZERO, CENT = Decimal(0), Decimal("0.01")


@dataclass(eq=False, slots=True)
class Item:
    """One row of either side. Each kind of matching uses some of the fields."""

    key: str
    # An invoice's is what it asks to be paid. A credit note's amount and quantity are negative.
    amount: Decimal | None = None
    currency: str = ""
    day: date | None = None
    # The seller, or the other party of a booking.
    party: str = ""
    buyer: str = ""
    iban: str = ""
    # Of the invoice, and for a credit note that of the invoice which it corrects.
    number: str = ""
    corrects: str = ""
    # A further number by which a payer may cite it, as where `number` is the bookkeeper's own.
    reference: str = ""
    # A booking's whole text, or a line's description.
    text: str = ""
    # The cash discount in percent that an invoice offers: 0 for none, None where its terms are unknown.
    discount: Decimal | None = None
    discount_until: date | None = None
    order: str = ""
    article: str = ""
    quantity: Decimal | None = None
    price: Decimal | None = None
    # For any two tables: the values that pair rows, and those that are then compared.
    keys: tuple[Value, ...] = ()
    values: tuple[Value, ...] = ()
    # The key of the item that this one repeats. It stays beside that one, and counts for nothing.
    copy_of: str = ""
    # Its row is, so that only a person can match it firmly.
    uncertain: bool = False


class Tolerance(BaseModel, frozen=True):
    """A difference passes only if it is within each limit that is set."""

    amount: Decimal | None = Field(default=None, ge=0)
    percent: Decimal | None = Field(default=None, ge=0, le=100)

    def allows(self, found: Decimal, expected: Decimal) -> bool:
        share = None if self.percent is None else abs(expected) * self.percent / 100
        limits = [limit for limit in (self.amount, share) if limit is not None]
        return abs(found - expected) <= min(limits, default=ZERO)


class Limits(BaseModel, frozen=True):
    """The part of a rule that says how far the two sides may be apart."""

    # For payments, prices, and compared numbers.
    amount: Tolerance = Tolerance()
    quantity: Tolerance = Tolerance()
    # The highest cash discount in percent, for invoices whose terms are unknown.
    cash_discount: Decimal = Field(default=Decimal(3), ge=0, le=20)
    # How long after its invoice a payment without a reference is looked for.
    days: int = Field(default=120, ge=0, le=3650)


@dataclass(frozen=True)
class Decision:
    """A person's word that these items belong together, or that no left one belongs with a right one."""

    left: frozenset[str]
    right: frozenset[str]
    together: bool


@dataclass(frozen=True, slots=True)
class Reason:
    """`tables.matching.reasons` words it."""

    code: str
    params: dict[str, Value] = field(default_factory=dict)


def because(code: str, **params: Value) -> Reason:
    return Reason(code, params)


@dataclass(frozen=True, slots=True)
class Difference:
    # A field of `Item`, or an index into its `values`.
    field: str | int
    left: Value
    right: Value


@dataclass(eq=False, slots=True)
class Group:
    status: Status
    left: list[Item]
    right: list[Item]
    reasons: list[Reason]
    differences: list[Difference] = field(default_factory=list)
    decision: Decision | None = None


@dataclass
class Outcome:
    """Every item of both sides is in exactly one place."""

    groups: list[Group]
    left_only: list[Item]
    right_only: list[Item]
    # Why an item has no counterpart, where more can be said than that.
    notes: dict[Item, Reason]


def total(items: list[Item]) -> Decimal:
    return sum((item.amount for item in items if item.amount and not item.copy_of), ZERO)
