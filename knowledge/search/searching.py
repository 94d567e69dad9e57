"""Searches a scope."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from knowledge.scope import Scope
from knowledge.search.chunks import hits_in
from knowledge.search.hits import MODES, Found
from knowledge.search.queries import highlights, read_query
from tenants.errors import Refusal

LONGEST_QUERY = 2000
MOST_HITS = 1000


def search(
    scope: Scope, query: str, *, mode: str = "hybrid", limit: int = 10, filter: dict[str, Any] | None = None
) -> Found:
    from knowledge.search.extent import extent_of
    from knowledge.search.keywords import rank_by_keywords, with_phrases

    if mode not in MODES:
        raise Refusal(_("The search mode must be one of: %(modes)s.") % {"modes": ", ".join(MODES)})
    if filter:
        raise Refusal(_("Filters are not available."))
    documents = scope.documents()
    asked, extent = read_query(query.replace("\x00", " ")), extent_of(documents)
    ranking = rank_by_keywords(asked, extent)
    if asked.phrases:
        ranking = with_phrases(asked, ranking, extent, limit)
    best = ranking.best(limit)
    scores = dict(zip(best.tolist(), ranking.scores_of(best).tolist(), strict=True))
    hits = [
        replace(hit, score=scores[hit.chunk_id], highlights=highlights(asked, hit.text))
        for hit in hits_in(documents, list(scores))
    ]
    return Found(hits, "keyword")
