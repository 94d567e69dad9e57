"""A search by collection names, and its result as the JSON of the REST route and the command."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from knowledge.scope import Scope
from knowledge.search.hits import Hit, SearchResult
from knowledge.viewer.html import viewer_url


def within(scope: Scope, names: Sequence[str]) -> Scope:
    """The named collections, else all but the attachments of threads."""
    named = [scope.listed_collection(name).pk for name in names]
    return scope.narrow(collections=named) if named else scope.listed()


def passage_url(hit: Hit) -> str:
    return viewer_url(hit.document_id, [(hit.start, hit.end)])


def as_json(scope: Scope, found: SearchResult) -> dict[str, Any]:
    names = dict(scope.collections().values_list("pk", "name"))
    results = [
        {
            "document": hit.document_id,
            "collection": names[hit.collection_id],
            "path": hit.path,
            "page": hit.page,
            "heading": hit.heading,
            "text": hit.text,
            "highlights": [list(span) for span in hit.highlights],
            "score": hit.score,
            "metadata": hit.metadata,
            "copies": [{"document": pk, "path": path} for pk, path in hit.copies],
            "url": settings.PUBLIC_URL + passage_url(hit),
        }
        for hit in found.hits
        if hit.collection_id in names
    ]
    return {"mode": found.mode, "notice": found.notice or None, "results": results}
