"""Writes the bookings of a bank's data file as a printed statement has them: a table between balances."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from parsing.builder import Builder, RowKind
from parsing.document import ParsedDocument
from parsing.formats.grid import check_cells

_HEADER = (
    *("Booking date", "Value date", "Counterparty", "Purpose", "Booking text"),
    *("IBAN", "Reference", "Amount", "Currency"),
)


@dataclass
class Booking:
    booked: date | None
    valued: date | None
    # Negative if money leaves the account.
    amount: Decimal
    currency: str
    party: str = ""
    party_account: str = ""
    purpose: str = ""
    text: str = ""
    reference: str = ""


@dataclass
class AccountStatement:
    account: str
    currency: str
    opening: Decimal | None
    closing: Decimal | None
    bookings: list[Booking]
    pending: list[Booking] = field(default_factory=list)


def write_statements(statements: Iterable[AccountStatement], media_type: str) -> ParsedDocument:
    joined = _joined(statements)
    check_cells(len(_HEADER) * sum(len(one.bookings) + len(one.pending) for one in joined))
    builder = Builder(media_type)
    builder.heading("Account statement", 1)
    for one in joined:
        builder.paragraph(f"Account number: {one.account}")
        if one.opening is not None:
            builder.paragraph(f"Opening balance: {_spelled(one.opening)} {one.currency}")
        # Without both balances, the sum lets a reading of the table be checked against the file.
        _write_table(one.bookings, builder, with_total=None in (one.opening, one.closing))
        if one.closing is not None:
            builder.paragraph(f"Closing balance: {_spelled(one.closing)} {one.currency}")
        if one.pending:
            builder.heading("Pending", 2)
            _write_table(one.pending, builder, with_total=False)
    return builder.finish()


def _joined(statements: Iterable[AccountStatement]) -> list[AccountStatement]:
    """Banks send a statement for each day. Those that follow each other without a gap become one."""
    joined: list[AccountStatement] = []
    latest: dict[tuple[str, str], AccountStatement] = {}
    for one in statements:
        before = latest.get((one.account, one.currency))
        if before and one.opening is not None and before.closing == one.opening:
            before.bookings += one.bookings
            before.closing, before.pending = one.closing, one.pending
        else:
            joined.append(one)
            latest[one.account, one.currency] = one
    return joined


def _write_table(bookings: list[Booking], builder: Builder, *, with_total: bool) -> None:
    if not bookings:
        return
    rows: list[tuple[RowKind, Iterable[str]]] = [("header", _HEADER)]
    for one in bookings:
        days = (str(day or "") for day in (one.booked or one.valued, one.valued))
        texts = one.party, one.purpose, one.text, one.party_account, one.reference
        rows.append(("data", [*days, *texts, _spelled(one.amount), one.currency]))
    if with_total and len({one.currency for one in bookings}) == 1:
        total = _spelled(sum((one.amount for one in bookings), Decimal(0)))
        rows.append(("total", ["Total", *[""] * (len(_HEADER) - 3), total, bookings[0].currency]))
    builder.table((kind, list(cells)) for kind, cells in rows)


def _spelled(amount: Decimal) -> str:
    """Never with three decimals, which could be read as thousands."""
    return f"{amount:.2f}" if amount == round(amount, 2) else f"{amount:.5f}"
