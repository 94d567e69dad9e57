"""What a column name, a printed header or a field's label means, in any of the vocabulary's languages."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from extraction.plan import ColumnType
from extraction.vocabulary import keys_of, lexicon, phrases
from parsing.values.units import without_unit

Basis = Literal["net", "gross"]

LINE_AMOUNTS = frozenset({"amount", "net_amount", "gross_amount"})
TOTALS = frozenset({"total", "net_total", "amount_due"})
MONEY = LINE_AMOUNTS | TOTALS | {"unit_price", "vat_amount", "tax_base", "balance", "year_to_date"}
ADDITIVE = LINE_AMOUNTS | TOTALS | {"vat_amount", "quantity"}
NUMBERS = MONEY | {"quantity", "vat_rate", "vat", "discount", "page"}
DATES = frozenset({"date", "issue_date", "due_date", "delivery_date", "value_date"})
# Roles whose value belongs to the whole document, even in a table of its lines.
OF_DOCUMENT = TOTALS | {
    *("issue_date", "due_date", "document_number", "order_number", "customer_number", "vat_id", "iban"),
    *("seller", "buyer", "parties", "currency", "address", "title"),
}
_TAXES = ("vat", "vat_rate", "vat_amount")


class Meaning(NamedTuple):
    """`exact` is false where only a part of the words was recognised, as in "Materialkosten"."""

    role: str | None
    basis: Basis | None = None
    exact: bool = True


def split_basis(keys: list[str]) -> tuple[list[str], Basis | None]:
    """Take "netto", "HT" or "incl. 19% VAT" out of a label's words."""
    words, roles = lexicon("basis"), lexicon("roles")
    for hit in words.hits(keys):
        if hit.name in ("net", "gross"):
            rest, _ = split_basis(keys[: hit.first] + keys[hit.stop :])
            return rest, "net" if hit.name == "net" else "gross"
        tax = hit.stop
        while tax < len(keys) and (keys[tax].isdigit() or keys[tax] == "%"):
            tax += 1
        if roles.exact(keys[tax : tax + 1]) == "vat":
            return keys[: hit.first] + keys[tax + 1 :], "net" if hit.name == "without" else "gross"
        if tax and roles.exact(keys[hit.first - 1 : hit.first]) == "vat" and hit.stop == len(keys):
            return keys[: hit.first - 1], "net" if hit.name == "without" else "gross"
    for index, key in enumerate(keys):
        for basis, prefix in _basis_prefixes():
            if key.startswith(prefix) and len(key) > len(prefix) + 3:
                rest, _ = split_basis([*keys[:index], key.removeprefix(prefix), *keys[index + 1 :]])
                return rest, basis
    return keys, None


@lru_cache(maxsize=1)
def _basis_prefixes() -> list[tuple[Basis, str]]:
    bases: tuple[Basis, Basis] = ("net", "gross")
    return [(basis, word) for basis in bases for word in phrases("basis", basis) if word.endswith("to")]


def tax_rate_in(name: str) -> Decimal | None:
    """The rate in a name such as "USt 19 %", which stands for the amount of tax at that rate."""
    rate = re.search(r"(?<![\d.,])(\d\d?(?:[.,]\d{1,3})?) ?%", name)
    if rate and lexicon("roles").exact(keys_of(name.replace(rate[0], " "))) in ("vat", "vat_amount"):
        return Decimal(rate[1].replace(",", "."))
    return None


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    roles = lexicon("roles")
    if tax_rate_in(name) is not None:
        return Meaning("vat_amount", None, False)
    plain = without_unit(name)
    if role := roles.exact(keys_of(plain)):
        return Meaning(role)
    keys, basis = split_basis(keys_of(plain))
    if not keys:
        return _with_basis("amount" if basis or plain != name else None, basis, bool(basis))
    if role := roles.exact(keys):
        return _with_basis(role, basis, True)
    # Short words such as "No" or "à" mean something only when they stand alone.
    hits = [(len("".join(keys[hit.first : hit.stop])), hit.name) for hit in roles.hits(keys)]
    found = [name for length, name in sorted(hits, key=lambda hit: -hit[0]) if length > 2]
    if "%" in keys and any(role in _TAXES for role in found):
        return Meaning("vat_rate", None, False)
    if "discount" in found:
        return Meaning("discount", None, False)
    if "amount" in found and "vat" in found:
        return Meaning("vat_amount", None, False)
    # A "cost centre" or "price group" is no amount.
    if found and found[0] in MONEY and lexicon("classes").exact(keys[-1:]):
        return Meaning(None, None, False)
    ending = roles.ending(keys[-1])
    return _with_basis(found[0] if found else ending[0] if ending else None, basis, False)


def _with_basis(role: str | None, basis: Basis | None, exact: bool) -> Meaning:
    if role == "amount" and basis:
        role = f"{basis}_amount"
    elif role == "total" and basis == "net":
        role = "net_total"
    return Meaning(role, basis, exact)


def role_of(name: str) -> str | None:
    """The role, such as `quantity`, `net_amount` or `issue_date`; plain `vat` may be a rate or an amount."""
    return meaning_of(name).role


def names_identifier(name: str) -> bool:
    """As "Claim number", "Policy ID" and "Schadennummer" do."""
    last = "".join(keys_of(name)[-1:])
    return last in ("id", "#") or last.endswith("nummer") or lexicon("roles").exact([last]) == "number"


def counts_instead(name: str, header: str) -> bool:
    """A count is no identifier: "Claim number" does not come from under "Number of claims"."""
    counting = lexicon("counted").at(keys_of(header), 0)
    return bool(counting and counting.name == "number_of") and names_identifier(name)


def type_of(name: str) -> ColumnType:
    role, _, exact = meaning_of(name)
    if not exact and role not in DATES and lexicon("figures").exact(keys_of(name)[-1:]):
        return "number"
    if not exact and role not in MONEY | DATES | {"quantity", "vat_rate"}:
        return "text"
    return "number" if role in NUMBERS else "date" if role in DATES else "text"


def contradicts(column: str, header: str) -> bool:
    """Whether values under `header` cannot be what `column` asks for: net against gross, and so on."""
    asked, printed = meaning_of(column), meaning_of(header)
    if asked.basis and printed.basis and asked.basis != printed.basis:
        return True
    if not (asked.exact and printed.exact):
        return False
    # A bare "price" heads line amounts on many invoices, so only a "unit price" rules them out.
    per_unit = printed.role == "unit_price" and not is_bare_price(header)
    if asked.role in LINE_AMOUNTS:
        return per_unit or printed.role in ("vat_amount", "vat_rate")
    return asked.role in ("vat_amount", "vat_rate") and printed.role in LINE_AMOUNTS | {"unit_price"}


def is_bare_price(header: str) -> bool:
    keys, _ = split_basis(keys_of(without_unit(header)))
    return lexicon("prices").exact(keys) == "bare"
