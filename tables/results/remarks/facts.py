"""Works out what is stored of each invoice in a file: what it says, as corrected, and how its rows stand."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.db import connection

from extraction.kinds import NAMED_BY_TITLE
from extraction.plan import Column, Plan
from extraction.records import Billing, Deduction
from extraction.rules.column_values import document_role
from parsing.values.ibans import compact
from tables.results import row_values as stored
from tables.results.company_names import party_key
from tables.results.current_models import CurrentDocument
from tables.results.remarks.records import Invoice, digest
from tables.results.repeats import letters
from tables.results.table import Row, typed

_NO_BILLING = Billing()
_NAMES = [each.name for each in fields(Invoice)]
_STANDING = f"""
SELECT file, found.* FROM unnest(%(all)s::bigint[]) file CROSS JOIN LATERAL (
    SELECT part, bool_and(flags & {stored.UNCERTAIN} <> 0),
        bool_or(flags & {stored.CORRECTED | stored.ADDED} <> 0),
        string_agg(array_to_string(amounts, ' '), ' ')
            FILTER (WHERE file = ANY(%(finals)s) AND 0 > ANY(amounts))
    FROM results_currentrow WHERE document_id = file AND flags & {stored.REJECTED} = 0 GROUP BY 1
) found
"""
_role = lru_cache(maxsize=1024)(document_role)


def _text(value: object) -> str:
    return f"{abs(value).normalize():f}" if isinstance(value, Decimal) else str(value or "")


def _own_columns(plan: Plan) -> list[Column]:
    return [column for column in plan.columns if column.per_document or plan.unit == "document"]


def _values(row: Row, plan: Plan, billing: Billing) -> tuple[dict[str, str], dict[str, str]]:
    """By role, as read and as corrected. A cell stands in for what the document's own reading lacks."""
    identity, corrected = row.identity, {}
    read = {
        "seller": identity.seller or "",
        "document_number": identity.number or "",
        "issue_date": identity.date or "",
        "total": _text(billing.total and Decimal(billing.total)),
    }
    for column in _own_columns(plan) if billing is not _NO_BILLING or row.corrected else []:
        role, value = _role(column.name), typed(row.cell(column), column)
        fits = {"total": Decimal, "issue_date": date}.get(role or "", object)
        if role not in (*read, "iban") or not isinstance(value, fits):
            continue
        if column.name in row.corrected:
            corrected[role] = _text(value)
        elif role in read and not read[role] and not row.is_unverified(column):
            read[role] = _text(value)
    return read, read | corrected


def _includes(value: object, deduction: Deduction, billing: Billing) -> bool:
    """A figure that is not printed, such as a sum of taxes, goes with the total."""
    before, remaining = (set(map(Decimal, each)) for each in (deduction.before, deduction.remaining))
    if not isinstance(value, Decimal) or value in remaining:
        return False
    return value in before or Decimal(billing.total or 0) not in remaining


def invoice_of(row: Row, plan: Plan) -> Invoice | None:
    """From any row of it. None if nothing can be checked."""
    identity, billing = row.identity, row.identity.billing or _NO_BILLING
    read, now = _values(row, plan, billing)
    kind = identity.kind if identity.kind in (*NAMED_BY_TITLE, "credit_note") else ""
    invoice = Invoice(
        row.part, kind or "", now["seller"][:200], now["document_number"][:200], now["issue_date"]
    )
    invoice.party, invoice.key = party_key(invoice.seller), letters(invoice.number)
    invoice.currency = identity.currency or ""
    printed = {(each["issue_date"], each["total"]) for each in (read, now)}
    invoice.prints = sorted(f"{day} {total}" for day, total in printed if day and total)
    if not kind:
        invoice.ibans = list(filter(None, [compact(now["iban"])[:40]])) if "iban" in now else billing.ibans
    if not (invoice.party or invoice.ibans):
        return None
    invoice.buyer, invoice.order = party_key(billing.buyer or ""), letters(billing.order)
    invoice.amounts = list(dict.fromkeys(filter(None, (billing.total, billing.net, billing.due))))
    invoice.in_advance, names = billing.in_advance, [billing.corrects, *billing.named] * identity.credit_note
    if deduction := billing.deduction:
        own, numbers = _own_columns(plan), stored.number_columns(plan)
        names, invoice.deducts = list(deduction.numbers), deduction.amounts
        invoice.in_totals = [
            each.name
            for each in numbers
            if each in own
            and _includes(typed(row.original(each), each) or typed(row.cell(each), each), deduction, billing)
        ]
        invoice.in_lines = [each.name for each in numbers if each not in own and deduction.from_lines]
    invoice.names = [key for key in dict.fromkeys(map(letters, names)) if key and key != invoice.key]
    return invoice


def marks_of(invoices: Iterable[Invoice]) -> list[int]:
    """Hashes of the sellers, by which SQL finds the files that can bear on each other."""
    return sorted({int(digest(invoice.party)[:14], 16) for invoice in invoices if invoice.party})


def as_data(invoice: Invoice) -> dict[str, Any]:
    return {name: value for name in _NAMES if (value := getattr(invoice, name))}


def add_standing(documents: Iterable[CurrentDocument]) -> None:
    """From their stored rows. The caller saves them."""
    by_pk: Mapping[int, Any] = {each.pk: each for each in documents if each.invoices}
    if not by_pk:
        return
    finals = [pk for pk, each in by_pk.items() if any("deducts" in data for data in each.invoices)]
    with connection.cursor() as cursor:
        cursor.execute(_STANDING, {"all": list(by_pk), "finals": finals})
        found = {(pk, part): rest for pk, part, *rest in cursor.fetchall()}
    for pk, document in by_pk.items():
        invoices = [Invoice(**data) for data in document.invoices]
        for invoice in invoices:
            invoice.rejected = (pk, invoice.part) not in found
            invoice.uncertain, invoice.edited, amounts = found.get((pk, invoice.part), (False, False, None))
            negative = {-Decimal(each) for each in (amounts or "").split()}
            invoice.has_deducting_row = not negative.isdisjoint(map(Decimal, invoice.deducts))
        document.invoices = list(map(as_data, invoices))
