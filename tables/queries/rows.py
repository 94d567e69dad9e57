"""A table's columns in SQL, and the notes on its rows."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from extraction.kinds import kind_of
from extraction.plan import Column, Plan
from knowledge import sql_tables
from tables.queries.subjects import Shape
from tables.results.row_values import currency_in

# After the user's columns. Queries name them, so they are the same in every language.
ADDED: dict[str, sql_tables.Type] = {
    "currency": "text",
    "match": "text",
    "source": "text",
    "page": "integer",
    "document_seller": "text",
    "document_number": "text",
    "document_date": "date",
    "remarks": "text",
    "part": "integer",
}
CERTAIN, WITH_UNCERTAIN = "result", "result_with_uncertain"
MOST_NAMED = 20


def sql_columns(columns: Sequence[Column]) -> list[sql_tables.Column]:
    names = sql_tables.distinct_names([*(column.name for column in columns), *ADDED])
    types = [*(column.type for column in columns), *ADDED.values()]
    return [sql_tables.Column(name, type) for name, type in zip(names, types, strict=True)]


def shape_of(plan: Plan) -> Shape:
    """As far as it does not depend on the rows."""
    columns, count = sql_columns(plan.columns), len(plan.columns)
    added = dict(zip(ADDED, columns[count:], strict=True))
    return Shape(CERTAIN, columns[:count], WITH_UNCERTAIN, added, kind_of(plan))


def currency_of(units: Iterable[str]) -> str | None:
    """Of a stored row. Such as "EUR/USD" where it mixes them, so that no group has two in one column."""
    found = [currency for unit in units if (currency := currency_in(unit))]
    return "/".join(found if len(set(found)) > 1 else found[:1]) or None


def currencies_note(currencies: Iterable[str | None], column: str) -> list[str]:
    names = sorted({currency or _("not printed") for currency in currencies})
    if len(names) < 2:
        return []
    note = _("The amounts have several currencies (%(names)s), and none is converted: see “%(column)s”.")
    return [note % {"names": ", ".join(names), "column": column}]


def naming(sentence: str, items: Sequence[str]) -> list[str]:
    """A note that counts the items and names the first of them, or none."""
    names = "; ".join(item.rstrip(".") for item in items[:MOST_NAMED])
    more = f"; … (+{len(items) - MOST_NAMED})" if len(items) > MOST_NAMED else ""
    return [sentence % {"count": len(items), "names": names + more}] if items else []


def coverage_notes(*, failed: Sequence[str], waiting: Sequence[str], partial: Sequence[str]) -> list[str]:
    return [
        *naming(_("Documents that failed, whose rows are missing (%(count)s): %(names)s."), failed),
        *naming(_("Documents that have not been read yet (%(count)s): %(names)s."), waiting),
        *naming(_("Documents that were only partly read (%(count)s): %(names)s."), partial),
    ]
