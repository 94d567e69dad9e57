"""The step Knowledge search: one search, or the assistant's agentic search where the tenant has chosen it."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from agents.loop import loop_kind, start_loop
from agents.markdown import blocks, escaped, fenced
from agents.models import Loop
from agents.retrieval.agentic import best_so_far, no_fallback, shortfalls
from agents.retrieval.notices import notice_message
from agents.retrieval.sentences import find_quote
from agents.retrieval.settings import MOST_ROUNDS
from agents.retrieval.strategy import has_own_search_model, is_agentic
from agents.retrieval.suitability import ask_for_verdicts
from agents.retrieval.templates import prompt, with_instructions
from agents.retrieval.tools import TOOLS, number_results
from agents.tools import ToolContext, ToolResult
from jobs.models import Queue, Run
from knowledge.scope import Scope
from knowledge.search.chunks import chunks_with_ids
from knowledge.search.hits import Hit
from knowledge.search.scope_search import search
from knowledge.seen_documents import record_seen
from providers.choice import has_model
from providers.types import Task
from tenants.errors import Refusal
from tenants.storable import storable_json
from workflows.definition import SearchStep
from workflows.engine import step_of
from workflows.kinds import StepKind, register
from workflows.models import Result
from workflows.outputs import Output
from workflows.settings import settings_of
from workflows.steps.context import StepContext, bound_scope, step_job
from workflows.steps.passages import source_of
from workflows.steps.research import held

# The key in a result's details for how the search loop ended. It holds ids, and no document's words.
SEARCHED = "searched"


def searches_agentically(step: SearchStep) -> bool:
    """A step that specifies a search mode ignores the tenant's strategy."""
    return step.mode == "hybrid" and is_agentic()


def _query_and_scope(task: StepContext) -> tuple[str, Scope]:
    return task.filled(task.step.query), bound_scope(task.scope, task.step.binding, task.folder_id)


def _search(task: StepContext) -> Output | None:
    query, scope = _query_and_scope(task)
    if not (searches_agentically(task.step) and query.strip() and scope.documents().exists()):
        return _search_once(task, query, scope, [])
    if not has_model(Task.SEARCH):
        return _search_once(task, query, scope, [notice_message({"code": "no_search_model"})])
    _start_loop(task, query)
    return None


def _search_once(
    task: StepContext, query: str, scope: Scope, notices: list[str], excluded: Sequence[int] = ()
) -> Output:
    found = search(scope, query, mode=task.step.mode, limit=task.step.limit)
    hits = [hit for hit in found.hits if hit.chunk_id not in excluded]
    return _output(task, query, hits, [*notices, *([found.notice] if found.notice else [])])


def _output(
    task: StepContext, query: str, hits: Sequence[Hit], notices: list[str], unclear: Sequence[int] = ()
) -> Output:
    doubt = _("It is unclear whether this passage applies.")
    texts = [
        blocks(
            f"**{escaped(hit.path)}** [{number}]",
            fenced(hit.text, "text"),
            doubt if hit.chunk_id in unclear else "",
        )
        for number, hit in enumerate(hits, 1)
    ]
    results = [{"path": hit.path, "page": hit.page, "text": hit.text} for hit in hits]
    ids = {hit.document_id for hit in hits}
    return Output(
        text=blocks(*texts) or _("The search found nothing."),
        data={"query": query, "results": results},
        sources=[source_of(hit) for hit in hits],
        documents=sorted(task.documents | ids),
        copied=sorted(task.copied | ids),
        notices=list(dict.fromkeys(notices)),
    )


def _start_loop(task: StepContext, query: str) -> None:
    settings = settings_of(task.run)
    rounds = min(settings.max_decisions, MOST_ROUNDS)
    system = with_instructions(prompt("search", rounds=rounds), settings.instructions)
    bound = {"binding": task.step.binding.model_dump(), "folder": task.folder_id, "reader": task.reader}
    found: dict[str, Any] = {"round": 0, "chunks": [], "searches": [], "documents": [], "notices": []}
    with task.work.commit() as run:
        record_seen(run, task.documents)
        loop = start_loop(
            run=run,
            kind=SEARCH,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": query}],
            max_decisions=rounds,
            max_tool_calls=settings.max_tool_calls,
            state={"result": task.result.pk, "query_basis": sorted(task.quoted), **bound, **found},
        )
        task.result.details["loop"] = loop.pk
        task.result.save(update_fields=["details"])


def _note_round(context: ToolContext, results: list[ToolResult]) -> None:
    number_results(context, results)
    state = context.state
    for result in results:
        state["documents"] = sorted({*state["documents"], *result.documents})
        if result.data:
            chunks = [hit.chunk_id for hit in result.data["hits"]]
            state["searches"].append({"round": state["round"], "chunks": chunks})
            state["notices"] += [str(notice)] if (notice := result.data.get("notice")) else []


def _loop_ended(run: Run, loop: Loop) -> None:
    state, result = loop.state, Result.objects.get(pk=loop.state["result"])
    # The conversation holds document text, and the run may go on to wait for days.
    Loop.objects.filter(pk=loop.pk).update(messages=[], state={}, text="")
    chosen = state.get("chosen") or best_so_far(state["searches"])
    notices = [
        *state["notices"],
        *(notice_message(notice) for notice in shortfalls(loop, found_any=bool(chosen))),
    ]
    searched = {"chosen": chosen, "documents": state["documents"], "notices": notices}
    failure = {"failure": loop.text} if loop.outcome == Loop.Outcome.FAILED else {}
    result.details[SEARCHED] = storable_json(searched | failure)
    result.save(update_fields=["details"])
    _start_check(run, step_of(run, result), result)


def _check(task: StepContext) -> Output:
    query, scope = _query_and_scope(task)
    searched = task.result.details[SEARCHED]
    task.admit(searched["documents"])
    if "failure" in searched:
        return _after_failure(task, query, scope, "search_failed", searched["failure"])
    known = {hit.chunk_id: hit for hit in chunks_with_ids(scope, searched["chosen"])}
    passages = dict(enumerate((known[chunk] for chunk in searched["chosen"] if chunk in known), 1))
    try:
        judgements = ask_for_verdicts(task.work, query, passages) if passages else {}
    except Refusal as refusal:
        return _after_failure(task, query, scope, "check_failed", str(refusal))
    # A verdict counts only if the passage holds its sentence.
    verdicts = {
        hit.chunk_id: judgement.verdict
        for number, hit in passages.items()
        if (judgement := judgements.get(number)) and find_quote(hit.text, judgement.sentence)
    }
    excluded = [chunk for chunk, verdict in verdicts.items() if verdict == "excluded"]
    if usable := [hit for hit in passages.values() if hit.chunk_id not in excluded]:
        unclear = [hit.chunk_id for hit in usable if verdicts.get(hit.chunk_id) != "suitable"]
        return _output(task, query, usable[: task.step.limit], searched["notices"], unclear)
    notices = [*searched["notices"], notice_message({"code": "nothing_usable"})]
    return _search_once(task, query, scope, notices, excluded)


def _after_failure(task: StepContext, query: str, scope: Scope, code: str, reason: str) -> Output:
    if has_own_search_model():
        raise Refusal(no_fallback(reason))
    return _search_once(task, query, scope, [notice_message({"code": code, "reason": reason})])


SEARCH = loop_kind(
    "workflow.search",
    task=Task.SEARCH,
    tools=lambda run: [held(tool) for tool in TOOLS],
    after_round=_note_round,
    ended=_loop_ended,
    documents=lambda loop: {*loop.state["query_basis"], *loop.state["documents"]},
)
_start_check = step_job("workflows.search_check", Queue.MODEL, _check)
register(StepKind("search", step_job("workflows.search", Queue.CPU, _search)))
