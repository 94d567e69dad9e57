"""Judges whether some bookings settle some invoices."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from itertools import combinations

from extraction.vocabulary import keys_of, lexicon
from tables.matching.engine.items import CENT, ZERO, Difference, Group, Item, Limits, Reason, because, total

# A transfer that is sent on the last day is booked later.
_BANK_DAYS = timedelta(days=3)
# Up to so many invoices, the discount may have been taken on any of them and not on the others.
_FEW = 4


def settle(invoices: list[Item], bookings: list[Item], limits: Limits, direction: int) -> Group:
    """`direction` is -1 where a booking that pays an invoice is negative."""
    due, paid = total(invoices), total(bookings) * direction
    group = Group("matched", invoices, bookings, _make_up(invoices, bookings, due, paid))
    if any(item.amount is None for item in invoices + bookings):
        group.status, group.reasons = "differs", [because("no_amount")]
    elif paid != due:
        group.differences = [Difference("amount", due, paid)]
        agrees, reason = _explain(invoices, bookings, due, paid, limits)
        group.status = "matched" if agrees else "differs"
        group.reasons.append(reason)
    return group


def adds_up(group: Group) -> bool:
    """Whether the amounts bear the group out, though a discount may not have been the payer's right."""
    return group.status == "matched" or any(each.code.startswith("discount_") for each in group.reasons)


def _make_up(invoices: list[Item], bookings: list[Item], due: Decimal, paid: Decimal) -> list[Reason]:
    credits = sum((item.amount or 0) < 0 for item in invoices)
    reasons = []
    if len(invoices) - credits > 1:
        reasons.append(because("several_invoices", count=Decimal(len(invoices) - credits)))
    if 0 < credits < len(invoices):
        reasons.append(because("set_off"))
    if len(bookings) > 1 and paid == due:
        reasons.append(because("several_bookings", count=Decimal(len(bookings))))
    return reasons


def _explain(
    invoices: list[Item], bookings: list[Item], due: Decimal, paid: Decimal, limits: Limits
) -> tuple[bool, Reason]:
    gap = abs(due - paid)
    if limits.amount.allows(paid, due):
        return True, because("within_tolerance", amount=gap)
    if paid * due < 0:
        return False, because("other_direction")
    if abs(paid) > abs(due):
        amounts = [abs(booking.amount or ZERO) for booking in bookings]
        twice = len(amounts) > 1 and (gap in amounts or (due and gap % due == 0))
        return False, because("paid_twice" if twice else "overpaid", amount=gap)
    if discount := cash_discount(invoices, bookings, due - paid, limits):
        return discount.code == "cash_discount", discount
    return False, because("underpaid" if paid else "paid_back", amount=gap)


def discounts(invoice: Item, limits: Limits) -> list[Decimal]:
    """The rates in percent that a payer may have taken off."""
    if invoice.discount:
        return [invoice.discount]
    return [Decimal(halves) / 2 for halves in range(2, int(limits.cash_discount * 2) + 1)]


def _discounted(invoices: list[Item]) -> Iterator[list[Item]]:
    yield invoices
    billed = [item for item in invoices if (item.amount or 0) > 0]
    for size in range(len(billed), 0, -1) if len(billed) <= _FEW else [len(billed)]:
        yield from map(list, combinations(billed, size))


def cash_discount(invoices: list[Item], bookings: list[Item], gap: Decimal, limits: Limits) -> Reason | None:
    """Whether the gap is a cash discount, and whether that was the payer's right."""
    for some in _discounted(invoices):
        for rate in {rate for item in some for rate in discounts(item, limits)}:
            if abs(total(some) * rate / 100 - gap) <= CENT * len(some):
                return because(_entitlement(some, bookings, rate), percent=rate, amount=abs(gap))
    return None


def _entitlement(invoices: list[Item], bookings: list[Item], rate: Decimal) -> str:
    billed = [item for item in invoices if (item.amount or 0) > 0]
    if any(item.discount is not None and item.discount < rate for item in billed):
        return "discount_not_offered"
    last = max((booking.day for booking in bookings if booking.day), default=None)
    if last and any(item.discount_until and last - _BANK_DAYS > item.discount_until for item in billed):
        return "discount_too_late"
    if all(item.discount for item in billed) or any(_names_discount(booking) for booking in bookings):
        return "cash_discount"
    return "discount_unknown"


def _names_discount(booking: Item) -> bool:
    return bool(lexicon("cash_discount").found(keys_of(booking.text)))
