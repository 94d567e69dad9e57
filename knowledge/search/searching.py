"""Searches a scope, and says what the search could not cover."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from knowledge.models import Content
from knowledge.scope import Scope
from knowledge.search.chunks import hits_of
from knowledge.search.hits import MODES, Found
from knowledge.search.queries import highlights, read_query
from knowledge.search.selection import selection_of
from knowledge.search.upkeep import catch_up
from tenants.errors import Refusal

if TYPE_CHECKING:
    from knowledge.search.extent import Extent
    from knowledge.search.finding import Best

LONGEST_QUERY = 2000
MOST_HITS = 1000


def search(
    scope: Scope,
    query: str,
    *,
    mode: str = "hybrid",
    limit: int = 10,
    filter: dict[str, Any] | str | None = None,
) -> Found:
    """Whatever it finds missing from the index is added in the background."""
    # These load numpy, which most commands do not need.
    from knowledge.search.extent import extent_of
    from knowledge.search.finding import best_chunks

    text = query.replace("\x00", " ").encode(errors="replace").decode().strip()
    if mode not in MODES:
        raise Refusal(_("The search mode must be one of: %(modes)s.") % {"modes": ", ".join(MODES)})
    if not text:
        raise Refusal(_("Enter something to search for."))
    if len(text) > LONGEST_QUERY:
        raise Refusal(_("A search may have up to %(most)s characters. Shorten it.") % {"most": LONGEST_QUERY})
    if not 1 <= limit <= MOST_HITS:
        raise Refusal(_("Ask for between 1 and %(most)s hits.") % {"most": MOST_HITS})
    selection = selection_of(scope, filter)
    asked, extent = read_query(text), extent_of(selection)
    best = best_chunks(text, asked, extent, mode, limit)
    hits = [
        replace(hit, score=best.scores[hit.chunk_id], highlights=highlights(asked, hit.text))
        for hit in hits_of(selection, list(best.scores))
    ]
    unindexed = _unindexed(extent)
    behind = {pk for pk, contents in extent.unindexed.items() if not unindexed.isdisjoint(contents)}
    for collection_id in sorted(behind | best.likeness.behind):
        catch_up(collection_id, patiently=True)
    return Found(hits, best.mode, " ".join(_notices(best, len(unindexed))))


def _unindexed(extent: "Extent") -> set[int]:
    ids = [pk for contents in extent.unindexed.values() for pk in contents]
    if not ids:
        return set()
    return set(Content.objects.filter(pk__in=ids, state=Content.State.READY).values_list("pk", flat=True))


def _notices(best: "Best", unindexed: int) -> list[str]:
    likeness = best.likeness
    notices: list[str] = []
    if likeness.faults or likeness.incomplete:
        notices += dict.fromkeys(likeness.faults)
        if likeness.incomplete:
            notices.append(_("Not all documents have been embedded yet."))
        if best.mode == "keyword":
            notices.append(_("This search used keywords only."))
        else:
            notices.append(_("Some documents can only be found by keywords."))
    if unindexed:
        message = ngettext(
            "%(count)s document is still being indexed and may be missing from the hits.",
            "%(count)s documents are still being indexed and may be missing from the hits.",
            unindexed,
        )
        notices.append(message % {"count": unindexed})
    return notices
