"""Takes the columns for a request that names none, and the types of unknown ones, from the printed list."""

from extraction.kinds import kind_of, kind_of_noun
from extraction.plan import Column, Plan, Selection
from extraction.planning.selection import resolve
from extraction.roles import meaning_of
from extraction.rules.own_columns import own_columns, typed_as_printed
from knowledge.contents import parsed
from knowledge.scope import Scope

# Each is opened while the user waits for the plan.
MOST_OPENED = 8
_OPENED_FOR_TYPES = 3


def printed_columns(scope: Scope, noun: str, folders: list[str]) -> list[Column]:
    """The columns of a list that the noun names, or of the one that each document consists of."""
    candidates = resolve(scope, Selection(folders=folders)).selected
    if len(candidates) > MOST_OPENED and not kind_of_noun(noun):
        candidates = resolve(scope, Selection(folders=folders, terms=[noun])).selected or candidates
    chosen = [candidate.document for candidate in candidates[:MOST_OPENED]]
    documents = scope.documents().filter(pk__in=chosen).select_related("content").order_by("path")
    return own_columns(((document.path, parsed(document)) for document in documents), noun)


def with_printed_types(scope: Scope, plan: Plan, previous: Plan | None) -> Plan:
    """No word list knows that "Miles" are numbers. A follow-up keeps the types that its table has."""
    if kind_of(plan) != "row" or all(meaning_of(column.name).exact for column in plan.columns):
        return plan
    types = {c.name: c.type for c in previous.columns} if previous and previous.record == plan.record else {}
    if any(column.name not in types for column in plan.columns):
        candidates = resolve(scope, plan.selection.model_copy(update={"years": []})).selected
        chosen = [candidate.document for candidate in candidates[:_OPENED_FOR_TYPES]]
        documents = scope.documents().filter(pk__in=chosen).select_related("content").order_by("path")
        types = {one.name: one.type for one in typed_as_printed(map(parsed, documents), plan)} | types
    columns = [column.model_copy(update={"type": types[column.name]}) for column in plan.columns]
    return plan.model_copy(update={"columns": columns})
