"""Makes a metadata filter of the search page's rows."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from knowledge.metadata.grammar import WrongFilter, parse_filter
from tenants.errors import Refusal

TESTS = {
    "eq": pgettext_lazy("filter", "is"),
    "ne": pgettext_lazy("filter", "is not"),
    "gte": pgettext_lazy("filter", "at least, from"),
    "lte": pgettext_lazy("filter", "at most, until"),
    "gt": pgettext_lazy("filter", "more than, after"),
    "lt": pgettext_lazy("filter", "less than, before"),
    "set": pgettext_lazy("filter", "is set"),
    "missing": pgettext_lazy("filter", "is missing"),
}


@dataclass(frozen=True)
class FilterRow:
    key: str = ""
    test: str = "eq"
    value: str = ""


def rows_in(query: QueryDict) -> list[FilterRow]:
    columns = (map(str.strip, query.getlist(name)) for name in ("key", "test", "value"))
    return [row for row in map(FilterRow, *columns) if row.key or row.value]


def filter_from(rows: list[FilterRow], *, any_of: bool) -> dict[str, Any] | None:
    conditions = []
    for number, row in enumerate(rows, 1):
        try:
            conditions.append(_condition(row))
        except Refusal as refusal:
            problem = refusal.problem if isinstance(refusal, WrongFilter) else str(refusal)
            raise Refusal(
                _("Condition %(number)d: %(problem)s") % {"number": number, "problem": problem}
            ) from None
    return {"$or" if any_of else "$and": conditions} if conditions else None


def _condition(row: FilterRow) -> dict[str, Any]:
    presence = {"set": "$ne", "missing": "$eq"}.get(row.test)
    if not row.key or not (presence or row.value):
        raise Refusal(_("Enter both a key and a value, or remove the condition."))
    condition = {row.key: {presence: None} if presence else {f"${row.test}": row.value}}
    parse_filter(condition)
    return condition
