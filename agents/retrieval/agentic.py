"""Agentic search: the loop's start and end, the suitability check, and when classic retrieval takes over."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from agents.loop import loop_kind, start_loop
from agents.loop_kinds import LoopOptions
from agents.models import Loop
from agents.progress import describes
from agents.retrieval.answer import start_answering
from agents.retrieval.classic import CLASSIC
from agents.retrieval.models import Passage, Retrieval
from agents.retrieval.passages import (
    attached_to,
    earlier_turns,
    number_passages,
    record_search,
    retrieval_of,
    searched_scope,
)
from agents.retrieval.sentences import find_quote
from agents.retrieval.settings import settings_of
from agents.retrieval.strategy import has_own_search_model, search_endpoint
from agents.retrieval.suitability import Judgement, ask_for_verdicts
from agents.retrieval.templates import prompt, with_instructions
from agents.retrieval.tools import LISTED_PATHS, MOST_CHOSEN, TOOLS, number_results
from agents.scopes import scope_of
from agents.tools import ToolResult
from jobs.events import emit
from jobs.models import Event, Job, Queue, Run
from jobs.runs import add_job, end_run
from jobs.work import Work, job
from knowledge.contents import parsed
from knowledge.models import Document
from knowledge.scope import Scope, not_available
from knowledge.search.chunks import chunks_with_ids
from knowledge.search.hits import Hit
from knowledge.seen_documents import may_read_all_seen, record_seen
from providers.types import Task
from tenants.errors import Refusal

CHECK = "retrieval.check"


def start_search(run: Run, retrieval: Retrieval) -> None:
    settings = settings_of(run)
    system = with_instructions(prompt("search", rounds=settings.max_decisions), settings.instructions)
    if attached := attached_to(run, searched_scope(run, retrieval))[:LISTED_PATHS]:
        record_seen(run, (document.pk for document in attached))
        paths = json.dumps([document.path for document in attached], ensure_ascii=False)
        system += "\n\n" + prompt("attached", paths=paths)
    start_loop(
        run=run,
        kind=SEARCH,
        messages=[
            {"role": "system", "content": system},
            *earlier_turns(run),
            {"role": "user", "content": retrieval.question},
        ],
        max_decisions=settings.max_decisions,
        max_tool_calls=settings.max_tool_calls,
        state={"round": 0, "chunks": []},
        endpoint_id=search_endpoint(settings.answer_model),
        options=LoopOptions(collections=retrieval.collections),
    )


def _keep(run: Run, tool: str, result: ToolResult) -> None:
    if data := result.data:
        retrieval = retrieval_of(run)
        found = {name: data[name] for name in ("round", "query", "hits")}
        record_search(run=run, retrieval=retrieval, tool=tool, **found)
        if data.get("notice"):
            retrieval.note("search", text=str(data["notice"]))
        retrieval.save()


def best_so_far(searches: Sequence[dict[str, Any]]) -> list[int]:
    """Chunks that several searches ranked high come first. Later rounds knew more, and so count more."""
    scores: dict[int, float] = defaultdict(float)
    for made in searches:
        for rank, chunk_id in enumerate(made["chunks"]):
            scores[chunk_id] += (1 + made["round"] / 10) / (2 + rank)
    return sorted(scores, key=lambda chunk_id: -scores[chunk_id])[:MOST_CHOSEN]


def shortfalls(loop: Loop, *, found_any: bool) -> Iterator[dict[str, Any]]:
    """Notices for a search loop that failed or hit a limit."""
    if loop.outcome == Loop.Outcome.MAX_DECISIONS:
        yield {"code": "round_limit", "limit": loop.max_decisions}
    elif loop.outcome == Loop.Outcome.MAX_TOOL_CALLS:
        yield {"code": "call_limit", "limit": loop.max_tool_calls}
    elif found_any and loop.outcome != Loop.Outcome.FINISHED:
        yield {"code": "no_choice"}
    if loop.fitted:
        yield {"code": "fitted"}


def _search_ended(run: Run, loop: Loop) -> None:
    if loop.outcome == Loop.Outcome.FAILED:
        return _model_failed(run, "search_failed", loop.text)
    retrieval = retrieval_of(run)
    finished = loop.outcome == Loop.Outcome.FINISHED
    # If the model chose nothing, check the best hits anyway, or the fallback would pass on near misses.
    chosen = number_passages(
        retrieval, (finished and loop.state["chosen"]) or best_so_far(retrieval.searches)
    )
    for notice in shortfalls(loop, found_any=bool(chosen)):
        retrieval.note(**notice)
    if not chosen:
        return _fall_back(run, retrieval, "nothing_usable")
    retrieval.save()
    return add_job(run, CHECK)


SEARCH = loop_kind(
    "search",
    task=Task.SEARCH,
    tools=lambda run: TOOLS,
    after_round=number_results,
    keep=_keep,
    ended=_search_ended,
)


def forget_search_text(run: Run) -> None:
    """Clears the search model's text: it is never shown, and may quote a document."""
    run.loops.filter(kind=SEARCH.name).update(text="")


def _fall_back(run: Run, retrieval: Retrieval, code: str, **details: object) -> None:
    retrieval.note(code, **details)
    retrieval.save()
    add_job(run, CLASSIC)


def _model_failed(run: Run, code: str, reason: str) -> None:
    if not has_own_search_model():
        return _fall_back(run, retrieval_of(run), code, reason=reason)
    return end_run(run, Run.State.FAILED, no_fallback(reason))


def no_fallback(reason: str) -> str:
    message = _(
        "The question stays unanswered. This tenant has a model of its own for the search loop, and the "
        "search failed. Classic retrieval does not step in, because the question would go to another "
        "provider unnoticed. The cause: %(reason)s"
    )
    return message % {"reason": reason}


def _check_failed(run: Run, failed: Job, reason: str) -> None:
    _model_failed(run, "check_failed", reason)


def _ask_for_verdicts(
    work: Work, question: str, chosen: Sequence[tuple[Passage, Hit]]
) -> dict[int, Judgement]:
    return ask_for_verdicts(
        work,
        question,
        {passage.number or 0: hit for passage, hit in chosen},
        earlier=earlier_turns(work.run),
        endpoint_id=search_endpoint(settings_of(work.run).answer_model),
    )


def _judge(passage: Passage, judgement: Judgement | None, scope: Scope) -> None:
    """A verdict counts as unclear if its quoted sentence is not in the passage."""
    if (
        document := scope.documents().filter(pk=passage.document_id).select_related("content").first()
    ) is None:
        raise not_available(passage.document_id)
    text = parsed(document).text[passage.start : passage.end]
    span = find_quote(text, judgement.sentence) if judgement else None
    passage.verdict = judgement.verdict if judgement and span else Passage.Verdict.UNCLEAR
    passage.mark(span)


@job(CHECK, Queue.MODEL, failed=_check_failed)
def check(work: Work) -> None:
    retrieval = retrieval_of(work.run)
    if not may_read_all_seen(work.run, scope_of(work.run)):
        raise Refusal(_("A document that this answer used is no longer available to you. Ask again."))
    scope = searched_scope(work.run, retrieval)
    passages = list(retrieval.passages.exclude(number=None))
    hits = {hit.chunk_id: hit for hit in chunks_with_ids(scope, [one.chunk_id for one in passages])}
    chosen = [(passage, hits[passage.chunk_id]) for passage in passages if passage.chunk_id in hits]
    by_number = _ask_for_verdicts(work, retrieval.question, chosen) if chosen else {}
    for passage, _hit in chosen:
        _judge(passage, by_number.get(passage.number or 0), scope)
    usable = [(passage, hit) for passage, hit in chosen if passage.verdict != Passage.Verdict.EXCLUDED]
    with work.commit() as run:
        Passage.objects.bulk_update(passages, ["verdict", "sentence_start", "sentence_end"])
        emit(run, "checked", **{name: sum(p.verdict == name for p in passages) for name in Passage.Verdict})
        if usable:
            start_answering(run, retrieval, usable)
        else:
            _fall_back(run, retrieval, "nothing_usable")


@describes("checked")
def _describe_check(event: Event, document: Document | None, scope: Scope) -> str:
    message = _("Suitability check: %(suitable)s suitable, %(excluded)s excluded, %(unclear)s unclear")
    return message % event.data
