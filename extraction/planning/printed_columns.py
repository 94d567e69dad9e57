"""Takes the columns for a request that names none from the list that the documents print."""

from extraction.kinds import kind_of_noun
from extraction.plan import Column, Selection
from extraction.planning.selection import resolve
from extraction.rules.own_columns import own_columns
from knowledge.contents import parsed
from knowledge.scope import Scope

# Each is opened while the user waits for the plan.
MOST_OPENED = 8


def printed_columns(scope: Scope, noun: str, folders: list[str]) -> list[Column]:
    """The columns of a list that the noun names, or of the one that each document consists of."""
    candidates = resolve(scope, Selection(folders=folders)).selected
    if len(candidates) > MOST_OPENED and not kind_of_noun(noun):
        candidates = resolve(scope, Selection(folders=folders, terms=[noun])).selected or candidates
    chosen = [candidate.document for candidate in candidates[:MOST_OPENED]]
    documents = scope.documents().filter(pk__in=chosen).select_related("content").order_by("path")
    return own_columns(((document.path, parsed(document)) for document in documents), noun)
