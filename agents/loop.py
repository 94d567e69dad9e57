"""The one tool loop. Each decision of the model, with the tool calls that it asks for, is one job.

A call that needs a person's consent or a child run is `pending`, and no worker waits for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from agents.child_runs import copy_events
from agents.decisions import ask_model
from agents.loop_kinds import LoopKind, LoopOptions, kinds
from agents.models import Loop
from agents.progress import describes
from agents.scopes import scope_of
from agents.text_stream import show_text
from agents.tool_calls import execute_round
from agents.tools import Tool, ToolContext, ToolResult, execute_call, library, refused
from jobs.events import emit
from jobs.models import Event, Job, Queue, Run
from jobs.runs import add_job
from jobs.work import Work, job
from knowledge.models import Document
from knowledge.provenance import lost
from knowledge.scope import Scope
from knowledge.seen_documents import may_read_all_seen, record_seen
from providers.types import Reply, Task, ToolCall
from tenants.errors import Refusal
from tenants.storable import storable_json

__all__ = ["LoopKind", "LoopOptions", "continue_loop", "give_consent", "loop_kind", "start_loop"]

DECIDE = "agents.decide"
NOT_MADE = "Error: this call was not made."
OVER_LIMIT = "Error: the limit of tool calls is reached."
DECLINED = "The user declined this call, so nothing was changed. Do not ask for it again."

Done = Sequence[tuple[ToolCall, ToolResult]]


def loop_kind(name: str, *, task: Task, tools: Callable[[Run], Sequence[Tool]], **traits: Any) -> LoopKind:
    """`traits` are the further fields of `LoopKind`."""
    kinds[name] = LoopKind(name, task, tools, **traits)
    return kinds[name]


def start_loop(
    *,
    run: Run,
    kind: LoopKind,
    messages: list[dict[str, Any]],
    max_decisions: int,
    max_tool_calls: int,
    state: dict[str, Any] | None = None,
    endpoint_id: int | None = None,
    options: LoopOptions | None = None,
    first_call: ToolCall | None = None,
) -> Loop:
    """Start a loop in a locked run. When the run next advances, the loop has its `outcome`.

    `first_call` is one that the user has asked for or agreed to. It is made before the model is asked.
    """
    if first_call:
        messages = [*messages, Reply(tool_calls=(first_call,)).as_message(), _answer(first_call, NOT_MADE)]
    loop = Loop.objects.create(
        run=run,
        kind=kind.name,
        messages=storable_json(messages),
        state=state or {},
        endpoint_id=endpoint_id,
        options=options.stored() if options else {},
        pending=[{**asdict(first_call), "consent": True}] if first_call else [],
        max_decisions=max_decisions,
        max_tool_calls=max_tool_calls,
    )
    add_job(run, DECIDE, loop=loop.pk)
    return loop


def continue_loop(
    *,
    run: Run,
    loop: Loop,
    kind: LoopKind,
    messages: Sequence[dict[str, Any]] = (),
    earlier: Sequence[dict[str, Any]] | None = None,
    endpoint_id: int | None = None,
    options: LoopOptions | None = None,
    max_decisions: int = 1,
    max_tool_calls: int = 0,
) -> Loop:
    """Continues an ended loop's conversation and state with another kind's model and tools.

    `messages` are appended to the conversation, or to `earlier` if given. The scope's narrowing is kept.
    """
    narrowing = LoopOptions(**loop.options).narrowing
    return start_loop(
        run=run,
        kind=kind,
        messages=[*(loop.messages if earlier is None else earlier), *messages],
        max_decisions=max_decisions,
        max_tool_calls=max_tool_calls,
        state=loop.state,
        endpoint_id=endpoint_id,
        options=LoopOptions(**{**(options.stored() if options else {}), **narrowing}),
    )


def give_consent(*, run: Run, loop: Loop, agreed: bool) -> None:
    """Decide on the first pending call of a loop that ended for lack of consent, and let it go on."""
    loop.pending[0]["consent"], loop.outcome = agreed, ""
    loop.save()
    add_job(run, DECIDE, loop=loop.pk)


def _answer(call: ToolCall, text: str) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _limit_reached(loop: Loop) -> str:
    if not loop.decisions:
        return ""
    if loop.tool_calls >= loop.max_tool_calls:
        return Loop.Outcome.MAX_TOOL_CALLS
    return Loop.Outcome.MAX_DECISIONS if loop.decisions >= loop.max_decisions else ""


def _gave_up(run: Run, decision: Job, reason: str) -> None:
    loop = Loop.objects.get(pk=decision.args["loop"])
    loop.outcome, loop.text = Loop.Outcome.FAILED, reason
    _advance(run, loop)


@job(DECIDE, Queue.MODEL, failed=_gave_up)
def decide(work: Work) -> None:
    loop = Loop.objects.get(pk=work.args["loop"])
    options, scope = LoopOptions(**loop.options), scope_of(work.run)
    own = kinds[loop.kind].documents
    if lost(scope, own(loop)) if own else not may_read_all_seen(work.run, scope):
        raise Refusal(_("A document that this answer used is no longer available to you. Ask again."))
    tools = [t for t in kinds[loop.kind].tools(work.run) if options.tools is None or t.name in options.tools]
    context = ToolContext(options.narrowed(scope), work.run, loop.state, work, options.narrowing)
    if loop.pending:
        _process_pending(work, loop, tools, context)
    else:
        _make_decision(work, loop, tools, context)


def _make_decision(work: Work, loop: Loop, tools: Sequence[Tool], context: ToolContext) -> None:
    kind, limit = kinds[loop.kind], _limit_reached(loop)
    reply, fitted = ask_model(work, loop, tools, at_limit=bool(limit))
    calls = reply.tool_calls[: loop.max_tool_calls - loop.tool_calls]
    made = execute_round(calls, tools, context)
    answers = [_answer(call, NOT_MADE if call in calls else OVER_LIMIT) for call in reply.tool_calls]
    loop.messages += [reply.as_message(), *answers]
    loop.pending = [asdict(call) for call in made.deferred]
    loop.decisions += 0 if limit else 1
    loop.tool_calls += len(calls)
    loop.text = storable_json(reply.text)
    if not reply.tool_calls:
        loop.outcome = limit or Loop.Outcome.ANSWERED
        if reply.cut_off:
            loop.text += "\n\n" + _("(The answer breaks off here, at the model's output limit.)")
    _take_results(loop, made.done, context)
    with work.commit() as run:
        if (fitted.dropped or fitted.shortened) and not loop.fitted:
            loop.fitted = True
            emit(run, "context_fitted", dropped=fitted.dropped, shortened=fitted.shortened)
        if kind.streams and (reply.text or work.job.attempts > 1):
            # Words before a call are no part of the answer.
            words = "" if reply.tool_calls else loop.text
            show_text(run, kind.prose(loop, words) if kind.prose and words else words)
        _record(run, loop, made.done)
        _advance(run, loop)


def _process_pending(work: Work, loop: Loop, tools: Sequence[Tool], context: ToolContext) -> None:
    waiting = loop.pending[0]
    call = ToolCall(waiting["id"], waiting["name"], waiting["arguments"])
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool and tool.writes and "consent" not in waiting:
        loop.outcome = Loop.Outcome.NEEDS_CONSENT
        with work.commit() as run:
            return _advance(run, loop)
    if tool and tool.collect and "child" in waiting:
        try:
            result = tool.collect(context, work.run.children.get(pk=waiting["child"]))
        except Refusal as refusal:
            result = refused(refusal)
    elif waiting.get("consent") is False:
        result = ToolResult(DECLINED, event={"declined": True})
    else:
        result = execute_call(call, tools, context)
    if result.child:
        with work.commit() as run:
            child = result.child(run)
            waiting["child"] = str(child.pk)
            loop.save()
            emit(run, "child_started", child=waiting["child"], tool=call.name)
            if child.ended:
                add_job(run, DECIDE, loop=loop.pk)
        return None
    loop.pending.pop(0)
    _take_results(loop, [(call, result)], context)
    with work.commit() as run:
        if "child" in waiting:
            copy_events(run, waiting["child"])
        _record(run, loop, [(call, result)])
        return _advance(run, loop)


def _take_results(loop: Loop, done: Done, context: ToolContext) -> None:
    """Each result replaces its call's placeholder, so results stay in the order of the calls."""
    kind = kinds[loop.kind]
    if done and kind.after_round:
        kind.after_round(context, [result for _call, result in done])
    for call, result in done:
        message = next(m for m in reversed(loop.messages) if m.get("tool_call_id") == call.id)
        message["content"] = result.text
    if any(result.final for _call, result in done):
        loop.outcome, loop.pending = Loop.Outcome.FINISHED, []
    elif not (loop.outcome or loop.pending or kind.answers_at_limit):
        loop.outcome = _limit_reached(loop)


def _record(run: Run, loop: Loop, done: Done) -> None:
    keep = kinds[loop.kind].keep
    record_seen(run, (document for _call, result in done for document in result.documents))
    for call, result in done:
        name = call.name if call.name in library else ""
        about = {"tool": name, "failed": result.failed, "loop": loop.pk, "round": loop.decisions}
        emit(run, "tool_call", **{**storable_json(result.event), **about})
        if keep and not result.failed:
            keep(run, name, result)


def _advance(run: Run, loop: Loop) -> None:
    loop.messages, loop.state, loop.pending = storable_json([loop.messages, loop.state, loop.pending])
    loop.save()
    if not loop.outcome:
        add_job(run, DECIDE, loop=loop.pk)
    elif ended := kinds[loop.kind].ended:
        ended(run, loop)


@describes("tool_call")
def _describe_call(event: Event, document: Document | None, scope: Scope) -> str:
    tool = library.get(event.data["tool"])
    if tool is None:
        return _("The model called a tool that does not exist, and was told so.")
    if event.data["failed"]:
        return _("A call to %(tool)s was refused, and the model was told why.") % {"tool": tool.name}
    # A model may have taken the words of its query from a document that the viewer can no longer read.
    if event.data.keys() & {"query", "sql"} and not may_read_all_seen(event.run, scope):
        return _("Used the tool %(tool)s") % {"tool": tool.name}
    if event.data.get("declined"):
        return _("A call to %(tool)s was declined.") % {"tool": tool.name}
    return tool.describe(event.data, document.path if document else "")


@describes("context_fitted")
def _describe_fitting(event: Event, document: Document | None, scope: Scope) -> str:
    return fitting_notice()


def fitting_notice() -> str:
    return _("Earlier messages or long results were shortened to fit the model's context.")


def wake_waiting_loop(child: Run) -> None:
    """Let the parent's loop go on, if one of its tool calls waited for this run."""
    if child.parent:
        waiting = child.parent.loops.filter(pending__contains=[{"child": str(child.pk)}])
        for loop_id in waiting.values_list("pk", flat=True):
            add_job(child.parent, DECIDE, loop=loop_id)
