"""Finds the documents that a viewer may read and that may amend a contract, but have no row in its table."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.db.models.functions import Left

from extraction.document.agreements import CITING_CHARACTERS, change_cited_in
from extraction.records import Agreement
from knowledge.models import MAY_AMEND, Document, ParsedForm

_MOST_CACHED = 50_000
# By the hash of a file.
_cached: dict[str, Agreement | None] = {}


def outside_amendments(documents: QuerySet[Document], without: Collection[int]) -> dict[int, Agreement]:
    """What each cites, by its id. `without` are the ids of the table's contents."""
    # On its own, so that the planner takes the partial index and reads no text.
    contents = set(ParsedForm.objects.filter(MAY_AMEND).values_list("content_id", flat=True)) - set(without)
    if not contents:
        return {}
    found = list(documents.filter(content__in=contents).values_list("pk", "content_id", "content__sha256"))
    if len(_cached) > _MOST_CACHED:
        _cached.clear()
    known = _cached.copy()
    if new := {content: digest for _pk, content, digest in found if digest not in known}:
        forms = ParsedForm.objects.filter(content__in=new)
        for content, opening in forms.values_list("content_id", Left("folded_text", CITING_CHARACTERS)):
            known[new[content]] = _cached[new[content]] = change_cited_in(opening)
    return {pk: cited for pk, _content, digest in found if (cited := known.get(digest))}
