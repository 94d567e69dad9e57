"""The value that a column has for a document as a whole."""

import re
from decimal import Decimal
from functools import cached_property

from extraction.document.amounts import COIN, Amount, grand_total, net_total, tax_total
from extraction.document.cells import Source, decimal_of, derived
from extraction.document.choice_columns import settled
from extraction.document.fields import find_field
from extraction.document.identity import Head
from extraction.document.implied_total import implied_total
from extraction.document.parties import find_parties, labelled_party
from extraction.document.payment_terms import cash_discount, due_date
from extraction.document.references import (
    find_deduction,
    left_after_deduction,
    named_by_credit_note,
    sellers_ibans,
    speaks_of_down_payment,
)
from extraction.document.sections import excerpt, under_heading
from extraction.document.taxes import tax_at
from extraction.document.units import with_unit
from extraction.kinds import BILLS
from extraction.plan import Column, ColumnType
from extraction.records import Billing, Cell, Deduction, Identity
from extraction.roles import ADDITIVE, MONEY, meaning_of, tax_rate_in
from extraction.rules.invoice_lists import listed_invoices
from extraction.rules.items import LineItems, find_line_items
from extraction.vocabulary import keys_of, lexicon
from parsing.document import ParsedDocument
from parsing.values.currencies import CURRENCY, currency_in
from parsing.values.dates import find_dates
from parsing.values.ibans import compact
from parsing.values.numbers import as_text, find_numbers
from parsing.values.text_search import find_term

# What the name of a line's value means when it is asked of the whole document.
_OF_WHOLE = {
    "amount": "total",
    "gross_amount": "total",
    "unit_price": "total",
    "net_amount": "net_total",
    "vat": "vat_amount",
    "date": "issue_date",
    "number": "document_number",
}
_DEFINES = re.compile(r",?\s*\((?:\w+\s+){0,3}[„“\"']?")
_QUOTED = re.compile(r"[„“\"]([^„“”\"]+)[“”\"]")


def document_role(name: str) -> str | None:
    role, basis, exact = meaning_of(name)
    if tax_rate_in(name) is not None:
        return "vat_amount"
    if (record := lexicon("records").exact(keys_of(name))) in ("invoice", "order"):
        return "document_number" if record == "invoice" else "order_number"
    if not exact:
        return None
    role = _OF_WHOLE.get(role or "", role)
    return "net_total" if role == "total" and basis == "net" else role


class DocumentValues:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.head = Head(source)
        self._cells: dict[tuple[str, str], Cell] = {}

    @cached_property
    def items(self) -> LineItems:
        return find_line_items(self.source)

    def identity(self) -> Identity:
        if self.head.kind in BILLS and listed_invoices(self.head):
            # The number and seller of its first row are not its own.
            return Identity()
        identity = self.head.identity()
        if identity.credit_note and not self.head.invoice and self.items.values:
            identity.lines_negative = sum(self.items.values) < 0
        if identity.kind in BILLS:
            identity.billing = self._billing()
        return identity

    def _billing(self) -> Billing:
        def value(name: str, type: ColumnType = "text") -> str | None:
            found = self.cell(Column(name=name, type=type)).value
            return found if isinstance(found, str) else None

        rate, until = cash_discount(self.source, self.head.date)
        billing = Billing(
            total=value("grand total", "number"),
            due=value("amount due", "number"),
            net=value("net total", "number"),
            iban=value("IBAN"),
            buyer=value("buyer"),
            order=value("order number"),
            corrects=self.head.corrects,
            discount=None if rate is None else as_text(rate),
            discount_until=until.isoformat() if until else None,
        )
        billing.ibans = sellers_ibans(self.source)
        if (stated := self.head.from_xml("iban")) and stated.value:
            billing.ibans = list(dict.fromkeys([compact(str(stated.value)), *billing.ibans]))
        if self.head.kind == "credit_note":
            billing.named = named_by_credit_note(self.source)
        else:
            billing.in_advance, billing.deduction = (
                speaks_of_down_payment(self.source),
                self._deduction(billing),
            )
        return billing

    def _deduction(self, billing: Billing) -> Deduction | None:
        totals = [Decimal(each) for each in (billing.net, billing.total) if each]
        printed = find_deduction(self.source, self.items.values, totals)
        if not (self.head.invoice and billing.total and billing.due):
            return printed
        if (prepaid := Decimal(billing.total) - Decimal(billing.due)) <= COIN:
            return printed
        numbers = [*filter(None, [billing.corrects]), *(printed.numbers if printed else [])]
        return Deduction(numbers=numbers, amounts=[as_text(prepaid)], remaining=[billing.due])

    def cell(self, column: Column) -> Cell:
        key = (column.name, column.type)
        if key not in self._cells:
            role = document_role(column.name)
            cell = self.marked(self._find(column, role), role, column)
            if column.choices:
                cell = settled(self.source, cell, column.choices, 0, len(self.source.text))
            self._cells[key] = cell
        return self._cells[key]

    def marked(self, cell: Cell, role: str | None, column: Column) -> Cell:
        """The cell with its currency and scale, and with whether it can be summed."""
        if decimal_of(cell) is None:
            return cell
        if column.type == "number" and not self.head.invoice:
            cell = with_unit(cell, self.source.doc, self.source.convention, role=role, name=column.name)
        if role not in MONEY and not cell.currency and role not in ADDITIVE:
            return cell
        currency = (
            cell.currency or currency_in(cell.header or "", self.head.currency) or self.head.currency or ""
        )
        is_money = role in MONEY or bool(cell.currency)
        return cell.model_copy(
            update={"currency": currency if is_money else None, "additive": role in ADDITIVE}
        )

    def _find(self, column: Column, role: str | None) -> Cell:
        if column.type == "boolean":
            return self._occurrence(column)
        if (rate := tax_rate_in(column.name)) is not None:
            invoice = self.head.invoice
            return invoice.tax_at(rate) if invoice else tax_at(self.source, self.items.amounts, rate)
        if role and (cell := self.head.from_xml(role) or self._by_role(role)) and cell.basis != "empty":
            return cell
        # A loose label would only bring back the amounts and dates that were weighed and rejected.
        if role in ("total", "net_total", "vat_amount", "issue_date", "document_number", "seller"):
            return Cell()
        if role == "due_date" and column.type == "date" and self.head.kind in BILLS:
            return Cell()
        cell = find_field(self.source, column.name, column.type)
        on_own_line = cell.start is None or self.source.text[cell.start - 1] == "\n"
        if on_own_line and column.type == "text" and not role:
            opening = under_heading(self.source, column.name)
            # "Employee Earnings" heads a table, and says nothing of the "Employee".
            is_table = re.search(r"^\||:\t", self.source.text[opening.start or 0 : opening.end or 0])
            is_longer = cell.basis != "empty" and len(keys_of(opening.header or "")) > len(
                keys_of(column.name)
            )
            cell = cell if opening.basis == "empty" or is_table or is_longer else opening
        if cell.basis == "empty" and not role and self.head.kind in ("contract", "amendment"):
            return self._in_prose(column)
        return cell

    def _in_prose(self, column: Column) -> Cell:
        """The date that a contract defines under the column's name, or the first sentence with that name."""
        source = self.source
        places = find_term(source.text, column.name, whole=True)
        if column.type == "text" and places:
            return source.cell(*excerpt(source, places[0], (0, len(source.text))))
        for start, end in places if column.type == "date" else []:
            for found in find_dates(source.text, source.convention, max(0, start - 60), start):
                if _DEFINES.fullmatch(source.text, found.end, start):
                    return source.printed(
                        found.value.isoformat(), found.start, found.end, source.text[start:end]
                    )
        return Cell()

    def _by_role(self, role: str) -> Cell | None:
        match role:
            case "issue_date":
                return self.head.date
            case "due_date":
                return due_date(self.source, self.head.date)
            case "order_number" if self.head.kind == "order":
                return self.head.number
            case "document_number":
                return self.head.number
            case "seller":
                return self.head.seller[0]
            case "buyer":
                return labelled_party(self.source, "buyer")
            case "parties":
                return find_parties(self.source)
            case "title" | "heading":
                return self.head.title
            case "currency":
                return self._currency()
            case "total" | "net_total" | "vat_amount" | "amount_due" | "vat_rate":
                return self._from_sums(role)
        return None

    def _currency(self) -> Cell | None:
        code = self.head.currency
        signs = (
            match for match in re.finditer(CURRENCY, self.source.text) if currency_in(match[0], code) == code
        )
        return next((self.source.printed(code, *match.span()) for match in signs), None)

    def printed(self, amount: Amount | None) -> Cell | None:
        return self.source.number_cell(amount.number, amount.label) if amount else None

    def _from_sums(self, role: str) -> Cell | None:
        amounts = self.items.amounts
        total, taxes = grand_total(amounts), tax_total(amounts)
        tax_cells = [self.source.number_cell(tax.number, tax.label) for tax in taxes]
        tax = sum(tax.value for tax in taxes)
        if role == "vat_rate":
            return self.single_rate
        if role == "vat_amount":
            return derived(str(tax), *tax_cells) if len(taxes) > 1 else next(iter(tax_cells), None)
        if role == "amount_due":
            if due := next((amount for amount in reversed(amounts) if amount.kind == "due"), None):
                return self.printed(due)
            rest = left_after_deduction(self.source, total.value, total.number.end) if total else None
            return self.source.number_cell(rest) if rest else self.printed(total)
        if role == "total":
            if self.source.doc.doubts and (implied := implied_total(self.source, amounts, total)):
                return implied
            tax_follows = (
                total
                and total.basis == "net"
                and any(t.number.start > total.number.start and not t.in_breakdown for t in taxes)
            )
            if total and tax_follows and tax:
                return derived(as_text(total.value + tax), self.source.number_cell(total.number), *tax_cells)
            return self.printed(total)
        if net := net_total(amounts):
            return self.printed(net)
        if total and tax:
            return derived(as_text(total.value - tax), self.source.number_cell(total.number), *tax_cells)
        return self.printed(total) if total and total.basis != "gross" and self._is_untaxed() else None

    def _is_untaxed(self) -> bool:
        return self.items.basis in ("both", "net")

    @cached_property
    def single_rate(self) -> Cell | None:
        """The tax rate, where the sums name only one."""
        source = self.source
        rates = {
            number.value: number
            for amount in self.items.amounts
            if amount.kind in ("vat", "included")
            for number in find_numbers(
                source.text, source.convention, *source.lines[source.line_at(amount.number.start)]
            )
            if number.percent
        }
        return source.number_cell(rates.popitem()[1]) if len(rates) == 1 else None

    def _occurrence(self, column: Column) -> Cell:
        """Whether words occur. Only a document that was read whole can be said to lack them."""
        source = self.source
        terms = (
            column.description.split(" | ")
            if column.description
            else _QUOTED.findall(column.name) or [column.name]
        )
        if places := sorted(place for term in terms for place in find_term(source.text, term)):
            return derived(True, source.printed(None, *excerpt(source, places[0], (0, len(source.text)))))
        return Cell() if source.doc.unread_pages else derived(False)


def identify(doc: ParsedDocument) -> Identity:
    return DocumentValues(Source(doc)).identity()
