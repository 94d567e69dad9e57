"""An invoice as the checks see it, and a remark on it."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

# In the order in which they are listed.
Kind = Literal["repeated", "same_number", "changed_iban", "invalid_iban", "down_payment", "credit_note"]
State = Literal["open", "accepted", "dismissed"]


@dataclass(slots=True, eq=False)
class Invoice:
    """One of a file's documents. Signed versions keep it as JSON, so fields can only be added."""

    part: int = 0
    # Empty for an invoice; else "credit_note", "order" and the like.
    kind: str = ""
    seller: str = ""
    number: str = ""
    date: str = ""
    # The same for all spellings of the seller, the number, the buyer and the order.
    party: str = ""
    key: str = ""
    buyer: str = ""
    order: str = ""
    currency: str = ""
    # Its date and total, as read and as corrected.
    prints: list[str] | tuple[()] = ()
    ibans: list[str] | tuple[()] = ()
    # Its total, net total and amount due, and whether it may be a down payment.
    amounts: list[str] | tuple[()] = ()
    in_advance: bool = False
    # The keys of the invoices that it may correct or deduct, and the amounts that it deducts.
    names: list[str] | tuple[()] = ()
    deducts: list[str] | tuple[()] = ()
    # The columns whose values include what it deducts: those of the whole invoice, and those of its lines.
    in_totals: list[str] | tuple[()] = ()
    in_lines: list[str] | tuple[()] = ()
    # Of its rows: all are rejected; none is certain; one was typed in; one is the deduction itself.
    rejected: bool = False
    uncertain: bool = False
    edited: bool = False
    has_deducting_row: bool = False
    # The viewer's `File`, which is not stored.
    file: Any = None

    @property
    def place(self) -> str:
        return f"{self.file.path} ({self.part})" if self.part else str(self.file.path)


class Decision(NamedTuple):
    state: State = "open"
    by: str = ""
    at: datetime | None = None


def digest(*words: object) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:24]


@dataclass(eq=False)
class Remark:
    kind: Kind
    # The repeat, the down payment, the credit note, or the first invoice with the account.
    invoice: Invoice
    # The one that counts instead, that is corrected, or that gives the earlier account.
    other: Invoice | None
    # What a decision is stored under: a hash of the numbers or the account, and the documents of a pair.
    subject: str
    pair: tuple[int, ...] = ()
    # Oldest first.
    decisions: list[Decision] = field(default_factory=list)
    iban: str = ""
    # Later invoices with the same account.
    further: list[Invoice] = field(default_factory=list)
    # Whether it applies before anybody has accepted it.
    sure: bool = False
    # For a down payment, the columns in which the other invoice includes it.
    columns: frozenset[str] = frozenset()

    @cached_property
    def key(self) -> str:
        return digest(self.subject, self.pair)

    @property
    def decision(self) -> Decision:
        return self.decisions[-1] if self.decisions else Decision()

    @property
    def state(self) -> State:
        return self.decision.state

    @property
    def applies(self) -> bool:
        return self.state == "accepted" or (self.sure and self.state == "open")

    @property
    def needs_look(self) -> bool:
        """An account that was accepted as suspect goes on warning."""
        if self.iban:
            return self.state != "dismissed"
        return self.state == "open" and self.kind != "credit_note"

    @property
    def marked(self) -> list[Invoice]:
        """The invoices whose rows show it."""
        return [self.invoice, *(self.further if self.iban or not self.other else [self.other])]
