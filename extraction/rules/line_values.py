"""The value that a column has for one line item or table row."""

from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from extraction.document.cells import Span, decimal_of, derived
from extraction.document.column_values import DocumentValues
from extraction.plan import Column
from extraction.records import Cell
from extraction.roles import LINE_AMOUNTS, OF_DOCUMENT, Basis, contradicts, meaning_of
from extraction.rules.line_tables import Line
from extraction.vocabulary import keys_of
from parsing.values.numbers import as_text
from parsing.values.text_search import holds_term

_FALLBACKS = {
    "amount": ("net_amount", "amount", "gross_amount"),
    "vat": ("vat_rate", "vat_amount"),
    "number": ("position", "article_number"),
}


@lru_cache(maxsize=8192)
def likeness(name: str, header: str) -> int:
    """How well a header fits a column's name: 3 the same words, 2 the same meaning, 1 a part, else 0."""
    asked, printed = "".join(keys_of(name)), "".join(keys_of(header))
    if not asked or not printed or contradicts(name, header):
        return 0
    if asked == printed:
        return 3
    wanted, found = meaning_of(name), meaning_of(header)
    if wanted.role and wanted.exact and found.exact and wanted.role == found.role:
        return 2
    if wanted.role and wanted.exact and found.role and found.exact:
        return int(wanted.role == "amount" and found.role in LINE_AMOUNTS)
    shorter, longer = sorted((asked, printed), key=len)
    inflected = len(shorter) > 3 and longer.startswith(shorter) and len(longer) - len(shorter) <= 2
    return int(
        inflected or holds_term(header, name, whole=True) or (len(asked) > 3 and printed.endswith(asked))
    )


def printed_column(line: Line, name: str) -> tuple[str, Span] | None:
    best = max(line.columns, key=lambda column: likeness(name, column[0]), default=None)
    return best if best and likeness(name, best[0]) else None


def line_cell(values: DocumentValues, line: Line, column: Column) -> Cell:
    role, basis, exact = meaning_of(column.name)
    named = printed_column(line, column.name)
    if column.type == "boolean":
        return values.cell(column)
    if role == "page" and not named:
        return derived(
            str(values.source.doc.page_at(line.start)), values.source.printed(None, line.start, line.end)
        )
    if line.cells and role and (exact or not named) and not column.per_document:
        cell, found_as = (
            _by_role(values, line, role, basis) if exact or _is_qualified(column.name) else (None, role)
        )
        if cell:
            return values.marked(cell, found_as, column)
        # The role's own column was judged already; its header must not bring a gross amount in as net.
        if exact and (role in LINE_AMOUNTS or role in ("unit_price", "quantity", "description")):
            return Cell()
    if named and (not column.per_document or likeness(column.name, named[0]) > 1):
        header, span = named
        cell = values.source.cell(*span, column.type, header)
        return values.marked(cell, meaning_of(header).role or role, column)
    if (
        column.per_document
        or role in OF_DOCUMENT
        or role in (None, "date", "delivery_date", "number")
        or not exact
    ):
        return values.cell(column)
    return Cell()


def _is_qualified(name: str) -> bool:
    """The "amount of the line" is still the amount, but "Versandkosten" is something of its own."""
    return len(keys_of(name)) > 1


def _by_role(values: DocumentValues, line: Line, role: str, basis: Basis | None) -> tuple[Cell | None, str]:
    cells = line.cells
    if role in ("net_amount", "gross_amount") and basis:
        return cells.get(role) or _converted(values, line, _amount(line), basis), role
    if role == "unit_price" and basis and (price := cells.get(role)):
        stated = meaning_of(price.header or "").basis or line.basis or _amount(line)[1]
        return _converted(values, line, (price, stated), basis), role
    for candidate in _FALLBACKS.get(role, (role,)):
        if candidate in cells:
            return cells[candidate], candidate
    if role in ("vat", "vat_rate"):
        return values.single_rate, "vat_rate"
    if role == "vat_amount":
        net, gross = (_by_role(values, line, f"{side}_amount", side)[0] for side in ("net", "gross"))
        low, high = decimal_of(net), decimal_of(gross)
        if net and gross and low is not None and high is not None and net is not gross:
            worked_out = next(
                (cell for cell in (net, gross) if cell.basis == "derived"), derived("", net, gross)
            )
            return worked_out.model_copy(update={"value": as_text(high - low)}), role
    return None, role


def _amount(line: Line) -> tuple[Cell | None, str | None]:
    for role, basis in (("amount", line.basis), ("net_amount", "net"), ("gross_amount", "gross")):
        if role in line.cells:
            return line.cells[role], basis
    return None, None


def _converted(
    values: DocumentValues, line: Line, known: tuple[Cell | None, str | None], wanted: Basis
) -> Cell | None:
    """The printed amount if it is on the wanted side of the tax, else one worked out from the rate."""
    cell, basis = known
    if cell is None or basis in (wanted, "both") or cell.redacted:
        return cell
    rate_cell = line.cells.get("vat_rate") or values.single_rate
    amount, rate = decimal_of(cell), decimal_of(rate_cell)
    if basis is None or amount is None or rate is None or rate_cell is None or not 0 <= rate < 100:
        return None
    result = amount / (1 + rate / 100) if wanted == "net" else amount * (1 + rate / 100)
    return derived(as_text(result.quantize(Decimal("0.01"), ROUND_HALF_UP)), cell, rate_cell)
