"""The rule of a match: which column holds what, and how far the two sides may be apart."""

from collections.abc import Sequence
from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, ConfigDict, Field

from extraction.plan import Column, ColumnType
from extraction.roles import meaning_of, names_identifier, role_of
from extraction.vocabulary import keys_of, lexicon
from parsing.values.units import without_unit
from tables.matching.engine.items import Kind, Limits, Tolerance
from tables.results.locales import Formats
from tenants.errors import Refusal

SideName = Literal["left", "right"]
SIDES: tuple[SideName, SideName] = ("left", "right")
MOST_PAIRS = 10
KINDS = {
    "payments": gettext_lazy("Invoices against payments"),
    "order-lines": gettext_lazy("Invoice lines against orders or agreed prices"),
    "columns": gettext_lazy("Any two tables, by columns"),
}
LABELS = {
    "number": gettext_lazy("Invoice number"),
    "reference": gettext_lazy("Further number"),
    "party": gettext_lazy("Other party"),
    "buyer": gettext_lazy("Buyer"),
    "day": gettext_lazy("Date"),
    "text": gettext_lazy("Text"),
    "iban": gettext_lazy("IBAN"),
    "order": gettext_lazy("Order number"),
    "article": gettext_lazy("Article number"),
    "quantity": gettext_lazy("Quantity"),
    "price": gettext_lazy("Unit price"),
    "amount": gettext_lazy("Amount"),
    "debit": gettext_lazy("Debit, which is taken off the amount"),
    "type": gettext_lazy("Invoice or credit note"),
    "mark": gettext_lazy("Mark for debit or credit"),
    "currency": gettext_lazy("Currency"),
}
_TYPES: dict[str, ColumnType] = {"day": "date"}
_TYPES |= dict.fromkeys(("quantity", "price", "amount", "debit"), "number")
_SIGNED = ("amount", "debit", "mark", "currency")
_OF_LINES = ("party", "order", "article", "text", "quantity", "price", "amount", "currency")
# The fields of `Item` that each side's columns can fill.
FIELDS: dict[Kind, dict[SideName, tuple[str, ...]]] = {
    "payments": {
        "left": ("number", "reference", "party", "buyer", "day", "iban", *_SIGNED, "type"),
        "right": ("day", "party", "text", "iban", *_SIGNED),
    },
    "order-lines": {"left": ("number", *_OF_LINES), "right": _OF_LINES},
    "columns": {"left": ("amount", "currency"), "right": ("amount", "currency")},
}
_ROLES = {
    "number": ("document_number", "number", "invoice", "reference"),
    "reference": ("reference", "document_number"),
    "party": ("seller", "parties", "counterparty", "buyer"),
    "buyer": ("buyer",),
    "day": ("issue_date", "date", "value_date"),
    "text": ("description", "reference", "party_name"),
    "debit": ("debit",),
    "mark": ("mark",),
    "type": ("document_type",),
    "iban": ("iban",),
    "order": ("order_number", "order"),
    "article": ("article_number",),
    "quantity": ("quantity",),
    "price": ("unit_price",),
    "currency": ("currency",),
}
_NAMES = ("party", "buyer")
_PAYABLE = ("amount_due", "total", "gross_amount", "credit", "amount", "balance", "debit")
_OF_A_LINE = ("net_amount", "amount", "gross_amount")


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Kind
    # The name of the column for each field. An invoice's own values stand in for missing ones.
    left: dict[str, str] = {}
    right: dict[str, str] = {}
    # For any two tables, as pairs of a left and a right column: what pairs rows, and what is compared.
    keys: list[tuple[str, str]] = Field(default=[], max_length=MOST_PAIRS)
    compare: list[tuple[str, str]] = Field(default=[], max_length=MOST_PAIRS)
    limits: Limits = Limits()

    def columns(self, side: SideName) -> dict[str, str]:
        return self.left if side == "left" else self.right


def fits(field: str, column: Column) -> bool:
    return column.type == _TYPES[field] if field in _TYPES else column.type in ("text", "number")


def _meaning(column: Column) -> str | None:
    name = column.read_as or column.name
    keys = keys_of(without_unit(name))
    return lexicon("matching").exact(keys) or lexicon("records").exact(keys) or role_of(name)


def _guessed(kind: Kind, side: SideName, columns: Sequence[Column]) -> dict[str, str]:
    found: dict[str, str] = {}
    # "Amount" goes before "Amount in foreign currency".
    free = {c.name: c for c in sorted(columns, key=lambda c: not meaning_of(c.read_as or c.name).exact)}
    for field in FIELDS[kind][side]:
        roles = _ROLES.get(field) or (_OF_A_LINE if kind == "order-lines" else _PAYABLE)
        if field == "party" and kind == "payments":
            # Beside a name, "Supplier" heads the number of its account.
            roles = ("party_name", *roles)
        elif field == "debit" and not any(
            c.name == found.get("amount") and _meaning(c) == "credit" for c in columns
        ):
            continue
        named = (
            c
            for role in roles
            for c in free.values()
            if _meaning(c) == role and fits(field, c) and not (field in _NAMES and names_identifier(c.name))
        )
        if column := next(named, None):
            found[field] = free.pop(column.name).name
    # By elimination.
    unknown = [column for column in free.values() if not _meaning(column)]
    for field in () if kind == "columns" else ("amount", "day", "text"):
        left_over = [column for column in unknown if column.type == _TYPES.get(field, "text")]
        if field in FIELDS[kind][side] and len(left_over) == 1:
            found.setdefault(field, left_over[0].name)
    return found


def guessed_rule(kind: Kind, left: Sequence[Column], right: Sequence[Column]) -> Rule:
    """From the columns' names. For any two tables, a person has yet to pick the keys."""
    return Rule(kind=kind, left=_guessed(kind, "left", left), right=_guessed(kind, "right", right))


def position_of(name: str, columns: Sequence[Column]) -> int:
    """Also of a column that has been renamed since."""
    for names in ([column.name for column in columns], [column.read_as for column in columns]):
        if name and name in names:
            return names.index(name)
    raise Refusal(
        _("The rule names the column “%(name)s”, which its table lacks. Edit the rule.") % {"name": name}
    )


def check_rule(rule: Rule, left: Sequence[Column], right: Sequence[Column]) -> None:
    for index, (side, columns) in enumerate(zip(SIDES, (left, right), strict=True)):
        for field, name in rule.columns(side).items():
            if field not in FIELDS[rule.kind][side]:
                message = _("This side has no field “%(name)s”. Its fields are: %(names)s.")
                raise Refusal(message % {"name": field[:50], "names": ", ".join(FIELDS[rule.kind][side])})
            if not fits(field, columns[position_of(name, columns)]):
                message = _("The column “%(name)s” is of the wrong type for “%(field)s”.")
                raise Refusal(message % {"name": name, "field": LABELS[field]})
        for pair in rule.keys + rule.compare:
            position_of(pair[index], columns)
    if rule.kind != "columns" and (rule.keys or rule.compare):
        raise Refusal(_("Only a match by columns has keys and compared columns."))


def _allowed(tolerance: Tolerance, formats: Formats) -> str:
    limits = [] if tolerance.amount is None else [formats.number(tolerance.amount)]
    limits += [] if tolerance.percent is None else [f"{formats.number(tolerance.percent)} %"]
    return _(" and ").join(limits)


def rule_in_words(rule: Rule, formats: Formats) -> list[str]:
    def pairs(given: list[tuple[str, str]]) -> str:
        return ", ".join(f"{left} = {right}" for left, right in given)

    limits = rule.limits
    if rule.kind == "payments":
        numbers = {"days": limits.days, "percent": formats.number(limits.cash_discount)}
        words = [
            _(
                "A booking belongs to the invoices whose numbers it names, or else to those of the same "
                "party whose amounts add up, within %(days)s days. Where an invoice does not state its "
                "terms, a cash discount of up to %(percent)s %% is looked for."
            )
            % numbers
        ]
    elif rule.kind == "order-lines":
        words = [
            _(
                "A line belongs to the line of its order, or of the supplier's prices, that has the same "
                "article number or a similar description. Partial deliveries are added up."
            )
        ]
    else:
        words = [_("Rows belong together where these are the same: %(pairs)s.") % {"pairs": pairs(rule.keys)}]
        if rule.compare:
            words.append(_("These are compared: %(pairs)s.") % {"pairs": pairs(rule.compare)})
    if allowed := _allowed(limits.amount, formats):
        words.append(_("Amounts and prices may differ by at most %(limit)s.") % {"limit": allowed})
    else:
        words.append(_("Amounts and prices must agree exactly."))
    if rule.kind == "order-lines" and (allowed := _allowed(limits.quantity, formats)):
        words.append(_("Quantities may differ by at most %(limit)s.") % {"limit": allowed})
    return [*words, _("Rows in different currencies never match.")]
