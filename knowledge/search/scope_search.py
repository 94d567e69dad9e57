"""Searches a scope, and says what the search could not cover."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from knowledge.models import Content
from knowledge.scope import Scope
from knowledge.search import merging
from knowledge.search.backfill import catch_up
from knowledge.search.chunks import hits_of
from knowledge.search.hits import MODES, SearchResult
from knowledge.search.queries import highlights, read_query
from knowledge.search.selection import selection_of
from tenants.errors import Refusal

if TYPE_CHECKING:
    from knowledge.search.best_chunks import Best
    from knowledge.search.corpus import Corpus

LONGEST_QUERY = 2000
MOST_HITS = 1000


def search(
    scope: Scope,
    query: str,
    *,
    mode: str = "hybrid",
    limit: int = 10,
    filter: dict[str, Any] | str | None = None,
) -> SearchResult:
    """Whatever it finds missing from the index is added in the background."""
    # These load numpy, which most commands do not need.
    from knowledge.search.best_chunks import best_chunks
    from knowledge.search.corpus import corpus_of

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
    asked, corpus = read_query(text), corpus_of(selection)
    best = best_chunks(text, asked, corpus, mode, limit)
    hits = [
        replace(hit, score=best.scores[hit.chunk_id], highlights=highlights(best.query, hit.text))
        for hit in hits_of(selection, list(best.scores))
    ]
    lacking = _lacking(corpus)
    unindexed = {pk for pk, state in lacking.items() if state == Content.State.READY}
    behind = {pk for pk, contents in corpus.unindexed.items() if not unindexed.isdisjoint(contents)}
    for collection_id in sorted(behind | best.similarity.behind):
        catch_up(collection_id, patiently=True)
    if corpus.loose_chunks >= merging.FEWEST_CHUNKS:
        merging.merge_if_due()
    notices = _notices(best, len(unindexed)) + _unread(list(lacking.values()))
    if filter and not hits and not selection.rows("SELECT 1 FROM selected LIMIT 1"):
        notices.append(_("No document that you can read matches the filter. Check its keys and values."))
    elif hits and best.query != asked:
        notices.append(_("No passage holds the quoted words exactly. These are the closest ones."))
    elif asked.quoted and not hits and best.mode != "similarity":
        notices.append(_("No passage holds the quoted words exactly."))
    return SearchResult(hits, best.mode, " ".join(notices))


def _lacking(corpus: "Corpus") -> dict[int, str]:
    """The state of each content that the index does not wholly have."""
    ids = [pk for contents in corpus.unindexed.values() for pk in contents]
    return dict(Content.objects.filter(pk__in=ids).values_list("pk", "state")) if ids else {}


def _unread(states: list[str]) -> list[str]:
    sentences = {
        Content.State.IMPORTING: _("Files left out because they are still being imported: %(count)s."),
        Content.State.FAILED: _("Files left out because they could not be read: %(count)s."),
    }
    return [text % {"count": count} for state, text in sentences.items() if (count := states.count(state))]


def _notices(best: "Best", unindexed: int) -> list[str]:
    similarity = best.similarity
    notices: list[str] = []
    if similarity.faults or similarity.incomplete:
        notices += dict.fromkeys(similarity.faults)
        if similarity.incomplete:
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
