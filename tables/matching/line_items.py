"""Makes the items that are matched from a side's lines, as the rule says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from extraction.kinds import kind_of_noun
from extraction.plan import Column
from extraction.records import Billing
from extraction.roles import role_of
from extraction.rules.statement_columns import DEBIT_MARKS
from parsing.values.currencies import currency_in
from tables.matching.engine.items import ZERO, Item
from tables.matching.rules import SIDES, Rule, SideName, position_of
from tables.matching.sides import Line
from tables.results.table import Typed
from tenants.errors import Refusal

_KINDS: dict[str, type] = {"day": date, "amount": Decimal, "quantity": Decimal, "price": Decimal}
_NO_BILLING = Billing()
_DEBIT = re.compile(rf"(?i)(?:{DEBIT_MARKS})\.?")


def _as_field(field: str, value: Typed) -> Any:
    if field in _KINDS:
        return value if isinstance(value, _KINDS[field]) else None
    return "" if value is None else str(value)


def _mostly_negative(amounts: Iterable[Decimal | None]) -> bool:
    signed = [amount for amount in amounts if amount]
    lead = sum(1 if amount > 0 else -1 for amount in signed)
    return lead < 0 if lead else sum(signed, ZERO) < 0


def _negative_layouts(amounts: Iterable[tuple[Line, Decimal | None]]) -> set[int]:
    """Each program has its own way with signs."""
    by_layout = defaultdict(list)
    for line, amount in amounts:
        by_layout[line.layout].append(amount)
    return {layout for layout, own in by_layout.items() if _mostly_negative(own)}


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def items_of(
    rule: Rule, side: SideName, columns: Sequence[Column], lines: Sequence[Line], *, whole_documents: bool
) -> list[Item]:
    places = {field: position_of(name, columns) for field, name in rule.columns(side).items()}
    keys, compared = (
        [position_of(pair[SIDES.index(side)], columns) for pair in pairs]
        for pairs in (rule.keys, rule.compare)
    )
    pays = rule.kind == "payments" and side == "left"
    if pays and not whole_documents:
        _refuse_invoice_lines(columns, lines)
    is_due = "amount" in places and role_of(columns[places["amount"]].name) == "amount_due"
    debit, mark, kind = (places.pop(field, None) for field in ("debit", "mark", "type"))
    with_minus = _negative_layouts(
        (line, _as_field("amount", line.values[debit])) for line in lines if debit is not None
    )
    items = []
    for line in lines:
        item = Item(line.key, **{field: _as_field(field, line.values[at]) for field, at in places.items()})
        item.uncertain = line.uncertain
        item.currency = (
            item.currency and (currency_in(item.currency) or item.currency.upper())
        ) or line.currency
        if debit is not None and (taken := _as_field("amount", line.values[debit])):
            item.amount = (item.amount or ZERO) + (taken if line.layout in with_minus else -taken)
        if mark is not None and item.amount and _DEBIT.fullmatch(str(line.values[mark])):
            item.amount = -abs(item.amount)
        if rule.kind == "columns":
            item.keys, item.values = (tuple(line.values[at] for at in each) for each in (keys, compared))
        elif rule.kind == "order-lines":
            _add_own_values(item, line, places)
        elif pays and whole_documents:
            _add_own_values(item, line, places)
            item.amount = _payable(item.amount, line, is_due=is_due, has_column="amount" in places)
        items.append(item)
    # A ledger has its invoices on one side of the account, and its credit notes on the other.
    is_ledger = pays and not whole_documents
    turned = _negative_layouts(zip(lines, (item.amount for item in items), strict=True) if is_ledger else ())
    for item, line in zip(items, lines, strict=True):
        if item.amount and line.layout in turned:
            item.amount = -item.amount
        if kind is not None and item.amount and kind_of_noun(str(line.values[kind])) == "credit_note":
            item.amount = -abs(item.amount)
    _mark_copies(items, lines, overlapping=rule.kind == "payments" and not pays)
    return items


def _refuse_invoice_lines(columns: Sequence[Column], lines: Sequence[Line]) -> None:
    has_prices = {role_of(column.name) for column in columns} & {"quantity", "unit_price"}
    if has_prices and any(line.identity.billing for line in lines):
        raise Refusal(
            _("Payments settle whole invoices, and this table has their lines. Use the template “Invoices”.")
        )


def _add_own_values(item: Item, line: Line, places: dict[str, int]) -> None:
    """What the document says of itself, where no column does."""
    identity, billing = line.identity, line.identity.billing or _NO_BILLING
    own = {
        "number": identity.number,
        "party": identity.seller,
        "day": _day(identity.date),
        "iban": billing.iban,
        "buyer": billing.buyer,
        "order": identity.number if identity.kind == "order" else billing.order,
    }
    for field, value in own.items():
        if value and field not in places:
            setattr(item, field, value)
    item.corrects, item.discount_until = billing.corrects or "", _day(billing.discount_until)
    item.discount = None if billing.discount is None else Decimal(billing.discount)


def _payable(amount: Decimal | None, line: Line, *, is_due: bool, has_column: bool) -> Decimal | None:
    """The total less down payments. An invoice that says it is paid in full has a booking for its total."""
    billing = line.identity.billing or _NO_BILLING
    total, due = (Decimal(text or 0) for text in (billing.total, billing.due))
    if line.identity.credit_note:
        total, due = -abs(total), -abs(due)
    if not has_column:
        return due or total or None
    if is_due:
        return total if amount == due == 0 else amount
    return due if due and amount == total else amount


def _mark_copies(items: list[Item], lines: Sequence[Line], *, overlapping: bool) -> None:
    originals = {line.key for line in lines if not line.copy_of}
    by_document: dict[int, list[Item]] = defaultdict(list)
    for item, line in zip(items, lines, strict=True):
        if line.copy_of in originals:
            item.copy_of = line.copy_of
        elif overlapping and item.day:
            by_document[line.document_id].append(item)
    if len(by_document) > 1:
        _mark_overlaps(list(by_document.values()))


def _mark_overlaps(statements: list[list[Item]]) -> None:
    """Two exports of one account may share some days. Those of two accounts differ on these days."""
    first: dict[tuple[object, ...], tuple[int, Item]] = {}
    periods = [(min(days), max(days)) for days in ([item.day or date.min for item in s] for s in statements)]
    for index, statement in enumerate(statements):
        seen, repeats = Counter[tuple[object, ...]](), {}
        for item in statement:
            values = (item.day, item.amount, item.currency, item.party.casefold(), item.text.casefold())
            seen[values] += 1
            if (earlier := first.setdefault((*values, seen[values]), (index, item)))[0] != index:
                repeats[item] = earlier
        own_days = {item.day for item in statement if item.day and item not in repeats}
        others = {other for other, _item in repeats.values()}
        same = {
            other for other in others if not any(periods[other][0] < d < periods[other][1] for d in own_days)
        }
        for item, (other, original) in repeats.items():
            if other in same:
                item.copy_of = original.key
