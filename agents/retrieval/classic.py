"""Classic retrieval: one search, whose best chunks go to the answer."""

from contextlib import suppress
from dataclasses import replace

from django.utils.translation import gettext as _

from agents.progress import describes
from agents.retrieval.answer import has_answer_model, start_answering
from agents.retrieval.highlights import closest_in_meaning
from agents.retrieval.models import Passage
from agents.retrieval.passages import (
    attached_to,
    earlier_turns,
    number_passages,
    record_search,
    retrieval_of,
    searched_scope,
)
from agents.retrieval.questions import standing_alone, unquoted
from agents.retrieval.sentences import Span, closest_sentence, sentences_of
from agents.retrieval.settings import settings_of
from agents.retrieval.templates import prompt
from jobs.events import emit
from jobs.models import Event, Queue, Run
from jobs.work import Work, job
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.search.chunks import chunks_of
from knowledge.search.editions import later_versions
from knowledge.search.hits import Hit, SearchResult
from knowledge.search.scope_search import LONGEST_QUERY, search
from providers.choice import model_for
from providers.types import ModelError, Task

CLASSIC = "retrieval.classic"
LONGEST_REWRITE = 500
REWRITE_TOKENS = 200


def _query(work: Work, question: str) -> str:
    """A follow-up question needs words from the thread. Without a model, rules add them."""
    if not (earlier := earlier_turns(work.run)):
        return question
    with suppress(ModelError):
        if model := model_for(Task.ANSWER, work=work, endpoint_id=settings_of(work.run).answer_model):
            system = {"role": "system", "content": prompt("rewrite")}
            messages = [system, *earlier, {"role": "user", "content": question}]
            reply = model.chat(messages, step="rewrite", max_tokens=REWRITE_TOKENS)
            if not reply.cut_off and 0 < len(query := reply.text.strip('"“”„ \n')) <= LONGEST_REWRITE:
                return query
    return standing_alone(question, [turn["content"] for turn in earlier if turn["role"] == "user"])


def _closest(hit: Hit, query: str) -> Span | None:
    """Falls back to embeddings if no word is shared, as with a question in another language."""
    # Without the header that a part of a table is given.
    text = hit.text[hit.start - hit.end :]
    found = closest_sentence(text, query) or closest_in_meaning(text, query)
    return found or next(iter(sentences_of(text)), None)


def _with_versions_in_force(scope: Scope, query: str, found: SearchResult) -> SearchResult:
    """A superseded policy's passages come last, and never without one of the version that replaces it."""
    ids = {hit.document_id for hit in found.hits}
    replaced = later_versions(scope, ids)
    missing = sorted({document.pk for document in replaced.values()} - ids)
    more = [hit for pk in missing for hit in search(scope.only([pk]), query, limit=1).hits]
    return replace(found, hits=sorted([*more, *found.hits], key=lambda hit: hit.document_id in replaced))


def _search(run: Run, scope: Scope, query: str, limit: int) -> SearchResult:
    """Attached files get up to half of the results, since "What does this say?" would not find them."""
    found = _with_versions_in_force(scope, query, search(scope, query, limit=limit))
    if not (attached := attached_to(run, scope)):
        return found
    half = (limit + 1) // 2
    own = search(scope.narrow(collections=[attached[0].collection_id]), query, limit=4 * limit).hits
    first = [hit for hit in own if hit.document_id in {document.pk for document in attached}][:half]
    first = first or [hit for one in attached[:half] for hit in chunks_of(scope, one, limit=half)][:half]
    return replace(found, hits=list({hit.chunk_id: hit for hit in (*first, *found.hits)}.values())[:limit])


@job(CLASSIC, Queue.MODEL)
def retrieve(work: Work) -> None:
    retrieval = retrieval_of(work.run)
    query = _query(work, retrieval.question)[:LONGEST_QUERY]
    limit = settings_of(work.run).chunks_per_answer
    found = _search(work.run, searched_scope(work.run, retrieval), unquoted(query), limit)
    hits = {hit.chunk_id: hit for hit in found.hits}
    shows_passages = not has_answer_model(work.run)
    closest = {hit.chunk_id: _closest(hit, query) for hit in found.hits} if shows_passages else {}
    with work.commit() as run:
        record_search(run=run, retrieval=retrieval, round=0, tool="classic", query=query, hits=found.hits)
        if found.notice:
            retrieval.note("search", text=str(found.notice))
        emit(run, "retrieved", count=len(hits))
        passages = [
            one for one in number_passages(retrieval, hits) if one.verdict != Passage.Verdict.EXCLUDED
        ]
        marked = [passage for passage in passages if passage.chunk_id in closest and not passage.verdict]
        for passage in marked:
            passage.mark(closest[passage.chunk_id])
        Passage.objects.bulk_update(marked, ["sentence_start", "sentence_end"])
        start_answering(run, retrieval, [(passage, hits[passage.chunk_id]) for passage in passages])


@describes("retrieved")
def _describe_retrieval(event: Event, document: Document | None, scope: Scope) -> str:
    return _("Searched the documents. Passages found: %(count)s") % event.data
