"""Refuses a query that adds amounts of different currencies."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from knowledge.sql_tables import Table
from parsing.layout import vocabulary
from parsing.values.currencies import currency_in
from tenants.errors import Refusal

_ADDING = re.compile(r"\b(?:[fk]?sum|f?avg|mean|median)\s*\(([^()]*(?:\([^()]*\)[^()]*)*)", re.IGNORECASE)


def amounts_in(table: Table) -> list[str]:
    """The table's numeric columns, except quantities and columns that name their own currency."""
    if table.amounts is not None:
        return list(table.amounts)
    return [
        column.name
        for column in table.columns
        if column.type in ("integer", "number", "float")
        and not vocabulary.names_quantity(column.name)
        and not currency_in(column.name.replace("_", " ").upper())
    ]


def _names(sql: str, column: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(column)}(?!\w)", sql, re.IGNORECASE) is not None


def check_currencies(sql: str, currency: str, amounts: Iterable[str]) -> None:
    """A best-effort check. A query that it misses still gets the note about mixed currencies."""
    # A quoted name counts as a whole, so that "Amount EUR" is not taken for Amount.
    amounts, calls = [name.lower() for name in amounts], " ".join(_ADDING.findall(sql)).lower()
    added = re.sub(r'"([^"]*)"', lambda name: name[0] if name[1] in amounts else " ", calls)
    mixes = any(_names(added, name) for name in amounts)
    if mixes and not _names(sql, currency):
        message = _("The query would add different currencies. Group or filter by “%(column)s”.")
        raise Refusal(message % {"column": currency})
