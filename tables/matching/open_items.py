"""The columns of a side that consists of lists of invoices, such as lists of open items."""

from collections.abc import Iterable

from extraction.document.lines import header_key
from extraction.plan import Column, SourceChoice
from extraction.roles import type_of
from extraction.rules.invoice_lists import AMOUNTS, invoice_list
from extraction.vocabulary import keys_of, lexicon
from parsing.document import ParsedDocument
from parsing.values.text_search import fold
from parsing.values.units import without_unit
from tables.matching.rules import guessed_rule

Header = tuple[str, ...]

_MOST_COLUMNS = 30
# For the fields of a rule, in English and German. The rule is guessed from these names again.
_NAMES = {
    "number": ("Invoice number", "Rechnungsnummer"),
    "reference": ("Reference", "Referenz"),
    "party": ("Contact", "Kontakt"),
    "buyer": ("Buyer", "Käufer"),
    "day": ("Date", "Datum"),
    "iban": ("IBAN", "IBAN"),
    "amount": ("Amount", "Betrag"),
    "debit": ("Debit", "Soll"),
    "mark": ("D/C", "S/H"),
    "currency": ("Currency", "Währung"),
    "type": ("Document type", "Belegart"),
}
_BESIDE_DEBIT = ("Amount or credit", "Betrag oder Haben")


def list_headers(documents: Iterable[ParsedDocument]) -> list[Header]:
    """Each once. Empty unless all of the documents are lists of invoices."""
    headers = []
    for doc in documents:
        if not (table := invoice_list(doc)):
            return []
        headers.append(tuple(table.header))
    return list(dict.fromkeys(headers))


def list_columns(headers: list[Header], language: str) -> tuple[list[Column], list[SourceChoice]]:
    """Lists that differ get one column for each thing that a match needs, and its place in each list."""
    if len(headers) == 1:
        return _columns(headers[0]), []
    fields = {header: guessed_rule("payments", _columns(header), []).left for header in headers}
    used = [field for field in _NAMES if any(field in own for own in fields.values())]
    names = _NAMES | ({"amount": _BESIDE_DEBIT} if "debit" in used else {})
    columns = {field: _column(names[field][language == "de"]) for field in used}
    return list(columns.values()), [
        SourceChoice(
            column=column.name,
            layout=header_key(header),
            source=f"cell-{header.index(own[field]) + 1}" if field in own else "none",
        )
        for header, own in fields.items()
        for field, column in columns.items()
    ]


def _columns(header: Header) -> list[Column]:
    names = {fold(name): name for name in header if name.strip()}
    return [_column(name) for name in list(names.values())[:_MOST_COLUMNS]]


def _column(name: str) -> Column:
    role = lexicon("matching").exact(keys_of(without_unit(name)))
    return Column(name=name, type="number" if role in AMOUNTS else "text" if role else type_of(name))
