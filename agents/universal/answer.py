"""Starts the loop that answers a message, and closes the answer when that loop ends."""

import json

from django.utils import translation
from django.utils.translation import gettext as _

from agents.languages import answer_language
from agents.loop import LoopOptions, fitting_notice, loop_kind, start_loop
from agents.markdown import blocks, escaped
from agents.models import Loop, Message
from agents.run_data import AnswerData
from agents.scopes import scope_of
from agents.text_stream import show_text
from agents.thread_scope import focus_of
from agents.threads import conversation, history, inherit_seen
from agents.tools import ToolContext, ToolResult
from agents.universal.consent import open_question, question_for, verdict_in
from agents.universal.instructions import instructions_for
from agents.universal.queries import record_query
from agents.universal.settings import settings_of, tools_of
from jobs.models import Run
from jobs.runs import end_run
from knowledge.scope import Scope, not_available
from knowledge.seen_documents import record_seen
from providers.choice import has_model
from providers.types import Task, ToolCall
from tenants.errors import Refusal

ANSWERING = "answering"
MOST_TURNS = 50
# Nine letters and digits: the strictest form of a call's id that a server demands.
STEERING_CALL = "steering0"


def _after_round(context: ToolContext, results: list[ToolResult]) -> None:
    """A message that only controls a tool, such as "continue", is answered without a model call."""
    if context.state.get("steered"):
        result = results[0]
        context.state["prose"] = (result.data or {}).get("prose") or result.text.removeprefix("Error: ")
        result.final = True


def _close(run: Run, loop: Loop) -> None:
    if loop.outcome == Loop.Outcome.FAILED:
        return end_run(run, Run.State.FAILED, loop.text)
    if loop.outcome == Loop.Outcome.NEEDS_CONSENT:
        return show_text(run, question_for(loop))
    return show_text(run, blocks(loop.state.get("prose", loop.text), *_notices(run, loop)))


def _notices(run: Run, loop: Loop) -> list[str]:
    notices = [escaped(loop.state["narrowed"])] if loop.state.get("narrowed") else []
    if loop.outcome == Loop.Outcome.MAX_DECISIONS:
        words = _("The limit on decisions (%(limit)s) was reached, so this answer may be incomplete.")
        notices.append(words % {"limit": loop.max_decisions})
    if loop.outcome == Loop.Outcome.MAX_TOOL_CALLS:
        words = _("The limit on tool calls (%(limit)s) was reached, so this answer may be incomplete.")
        notices.append(words % {"limit": loop.max_tool_calls})
    if loop.fitted or Message.objects.filter(thread_id=AnswerData.of(run).thread).count() > MOST_TURNS + 1:
        notices.append(fitting_notice())
    return [f"*{notice}*" for notice in notices]


AGENT = loop_kind(
    "agent",
    task=Task.MAIN,
    tools=tools_of,
    streams=True,
    answers_at_limit=True,
    after_round=_after_round,
    keep=record_query,
    ended=_close,
)


def advance(run: Run) -> None:
    """Runs in the HTTP request rather than in a job, which would delay the first word."""
    if run.stage:
        return
    run.stage = ANSWERING
    run.language = answer_language(run)
    with translation.override(run.language):
        try:
            if words := _begin(run, scope_of(run)):
                show_text(run, words)
        except Refusal as refusal:
            end_run(run, Run.State.FAILED, str(refusal))


def _begin(run: Run, scope: Scope) -> str | None:
    """Starts the loop, or returns the complete answer if none is needed."""
    settings, request = settings_of(run), AnswerData.of(run).request
    verdict = verdict_in(request)
    asking = open_question(history(run, scope, most=1)) if verdict is not None else None
    if asking and not verdict:
        return _("All right. Nothing was changed.")
    if not has_model(AGENT.task, settings.answer_model):
        return _("No model is set, and this agent needs one to choose its tools. An admin can set one up.")
    focus = focus_of(run, scope)
    attached, referred = focus.files, focus.referred
    options = (
        LoopOptions(**asking.options)
        if asking
        else LoopOptions(collections=focus.collections, without=focus.other_files or None)
    )
    if referred.outside and not referred.collections:
        return " ".join([*(str(not_available(name)) for name in referred.outside), focus.notice]).strip()
    within = options.narrowed(scope)
    if not within.documents().exists():
        return _("There are no documents here that you can read. Upload some, or ask an owner for access.")
    steering = None if asking else _steering_call(run, scope)
    record_seen(run, (document.pk for document in attached))
    if not steering:
        inherit_seen(run, scope, most=MOST_TURNS)
    start_loop(
        run=run,
        kind=AGENT,
        messages=[
            {"role": "system", "content": instructions_for(run, within, attached)},
            *conversation(run, scope, most=MOST_TURNS),
            {"role": "user", "content": request},
        ],
        max_decisions=settings.max_decisions,
        max_tool_calls=settings.max_tool_calls,
        state={"steered": bool(steering), "narrowed": "" if steering else focus.notice},
        endpoint_id=settings.answer_model,
        options=options,
        first_call=ToolCall(**asking.pending[0]) if asking else steering,
    )
    return None


def _steering_call(run: Run, scope: Scope) -> ToolCall | None:
    for tool in tools_of(run):
        if tool.steered and not tool.writes and (arguments := tool.steered(run, scope)):
            return ToolCall(STEERING_CALL, tool.name, json.dumps(arguments))
    return None
