"""The value that a requested column has for one record."""

from decimal import ROUND_HALF_UP, Decimal

from extraction.document.cells import decimal_of, derived
from extraction.document.choice_columns import settled
from extraction.document.rows import FoundRecord
from extraction.kinds import BILLS
from extraction.plan import Column
from extraction.records import Cell
from extraction.roles import OF_DOCUMENT, Basis, meaning_of, tax_rate_in
from extraction.rules.column_sources import STAND_INS, asked_role, field_name
from extraction.rules.column_values import DocumentValues
from parsing.values.numbers import as_text


def record_cell(values: DocumentValues, record: FoundRecord, column: Column, side: str | None) -> Cell:
    """`side` says whether a plain amount is net, gross or both."""
    role, basis, exact = meaning_of(column.name)
    if column.type == "boolean":
        return values.cell(column)
    if column.choices and not (column.per_document or (exact and role in OF_DOCUMENT)):
        own = record.cells.get(field_name(column)) or record.roles.get(role or "") or Cell()
        return settled(values.source, own, column.choices, record.start, record.end)
    if (cell := record.cells.get(field_name(column))) is not None:
        printed = meaning_of(cell.header or "")
        # A bare "Price" is not summed, and "VAT 19 %" is, where it heads amounts.
        return values.marked(
            cell, role if exact and printed.exact and role != "vat" else printed.role or role, column
        )
    if (rate := tax_rate_in(column.name)) is not None and not column.per_document:
        is_own = decimal_of(record.roles.get("vat_rate") or values.single_rate) == rate
        tax = _by_role(values, record, "vat_amount", None, side)[0] if is_own else None
        return values.marked(tax or Cell(), "vat_amount", column)
    if (
        role == "parties"
        and not column.per_document
        and {"date", "amount"} <= record.roles.keys()
        and values.head.kind not in (*BILLS, "contract", "amendment")
    ):
        # Each entry of an account has its own, and the document's would be the first entry's or the holder.
        return Cell()
    if role == "page":
        place = values.source.printed(None, record.start, record.end)
        return derived(str(values.source.doc.page_at(record.start)), place)
    if (asked := asked_role(column.name)) and not column.per_document:
        cell, found_as = _by_role(values, record, asked, basis, side)
        if cell:
            return values.marked(cell, found_as, column)
        # An entry without a date has none, whereas an invoice's date is that of its lines too.
        shared = OF_DOCUMENT | (
            {"date", "delivery_date", "number"} if values.head.kind != "statement" else set()
        )
        if exact and role not in shared:
            return Cell()
    return values.cell(column)


def _by_role(
    values: DocumentValues, record: FoundRecord, role: str, basis: Basis | None, side: str | None
) -> tuple[Cell | None, str]:
    cells = record.roles
    if role in ("net_amount", "gross_amount") and basis:
        return cells.get(role) or _converted(values, record, _amount(record, side), basis), role
    if role == "unit_price" and basis and (price := cells.get(role)):
        stated = meaning_of(price.header or "").basis or side or _amount(record, side)[1]
        return _converted(values, record, (price, stated), basis), role
    for candidate in STAND_INS.get(role, (role,)):
        if candidate in cells:
            return cells[candidate], candidate
    if role in ("vat", "vat_rate"):
        return values.single_rate, "vat_rate"
    if role == "vat_amount":
        net = _by_role(values, record, "net_amount", "net", side)[0]
        gross = _by_role(values, record, "gross_amount", "gross", side)[0]
        low, high = decimal_of(net), decimal_of(gross)
        if net and gross and low is not None and high is not None and net is not gross:
            worked_out = next(
                (cell for cell in (net, gross) if cell.basis == "derived"), derived("", net, gross)
            )
            return worked_out.model_copy(update={"value": as_text(high - low)}), role
    return None, role


def _amount(record: FoundRecord, side: str | None) -> tuple[Cell | None, str | None]:
    for role, basis in (("amount", side), ("net_amount", "net"), ("gross_amount", "gross")):
        if role in record.roles:
            return record.roles[role], basis
    return None, None


def _converted(
    values: DocumentValues, record: FoundRecord, known: tuple[Cell | None, str | None], wanted: Basis
) -> Cell | None:
    """The printed amount if it is on the wanted side of the tax, else one worked out from the rate."""
    cell, basis = known
    if cell is None or basis in (wanted, "both") or cell.redacted:
        return cell
    rate_cell = record.roles.get("vat_rate") or values.single_rate
    amount, rate = decimal_of(cell), decimal_of(rate_cell)
    if basis is None or amount is None or rate is None or rate_cell is None or not 0 <= rate < 100:
        return None
    result = amount / (1 + rate / 100) if wanted == "net" else amount * (1 + rate / 100)
    return derived(as_text(result.quantize(Decimal("0.01"), ROUND_HALF_UP)), cell, rate_cell)
