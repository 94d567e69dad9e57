"""The run view in the chat, its lines in the log, and what other programs get below the answer."""

from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from agents.blueprints import Appendix, Waiting
from agents.markdown import absolute, blocks, escaped, link
from agents.models import Message
from agents.progress import describes
from agents.prose import as_html
from jobs.models import Event, Run
from knowledge.models import Document
from knowledge.scope import Scope
from workflows.definition import Link, LoopStep
from workflows.engine import results_of
from workflows.kinds import step_kinds
from workflows.models import State
from workflows.output_access import ShownSource, linked
from workflows.run_status import (
    StepAnswer,
    StepLine,
    final_answer,
    item_answers,
    state_label,
    step_answer,
    step_lines,
)
from workflows.settings import definition_of

BADGES = {State.DONE.value: "ok", State.FAILED.value: "bad", State.WAITING.value: "warn"}


def render_answer(answer: StepAnswer) -> str:
    return render_to_string("workflows/run_answer.html", {"answer": answer, "prose": as_html(answer.text)})


def basis_of(message: Message) -> set[int]:
    last = definition_of(message.run).steps[-1].id
    result = results_of(message.run).get(last)
    return linked(message.run, Link(step=last)).basis if result and result.state == State.DONE else set()


def remaining_prose(message: Message, scope: Scope) -> str:
    return step_answer(message.run, definition_of(message.run).steps[-1].id, scope).text


def _in_prose(message: Message) -> bool:
    return bool(message.answer) or message.citations.exists()


def render_result(message: Message, scope: Scope) -> str:
    run = message.run
    if not (lines := step_lines(run, scope)):
        return ""
    own = scope.member is not None and scope.member.pk == message.thread.member_id
    final, in_prose = final_answer(run, lines, scope), _in_prose(message)
    context = {
        "url": reverse("workflows:run", args=[run.pk]) if own else "",
        "steps": [_shown(run, line, scope, own, line is lines[-1]) for line in lines],
        "waiting": any(line.state == State.WAITING for line in lines),
        "final": final,
        # Output that copies document text is not stored as the answer's text.
        "prose": as_html(final.text) if final and not in_prose else "",
        "in_prose": in_prose,
    }
    return render_to_string("workflows/run.html", context).strip()


def _shown(run: Run, line: StepLine, scope: Scope, own: bool, last: bool) -> dict[str, Any]:
    """Answers load on expansion, through a route that only the thread's own member may use."""
    step, render = line.step, step_kinds[line.step.kind].render
    unfolds = line.state == State.DONE and not (render or last or isinstance(step, LoopStep))
    states = {state: (state_label(state), BADGES.get(state, "")) for state in [*State.values, "stopped"]}
    answers = [""] * len(line.items)
    if not own and isinstance(step, LoopStep):
        answers = list(map(render_answer, item_answers(run, step, [one.item for one in line.items], scope)))
    return {
        "line": line,
        "state": states[line.state],
        "html": mark_safe(render(run, step, line.result, scope)) if render else "",
        "unfolds": unfolds,
        "answer": render_answer(step_answer(run, step.id, scope)) if unfolds and not own else "",
        "rows": [(one, states[one.state], answer) for one, answer in zip(line.items, answers, strict=True)],
    }


def source_as_json(source: ShownSource) -> dict[str, Any]:
    name = "path" if source.document else "title"
    return {"number": source.number, name: source.name, "page": source.page, "url": absolute(source.url)}


def as_markdown(message: Message, scope: Scope) -> Appendix:
    run, lines = message.run, step_lines(message.run, scope)
    final = final_answer(run, lines, scope) or StepAnswer()
    notices = [*(notice for line in lines for notice in line.notices), *final.notices]
    for line in lines:
        if line.counts["failed"]:
            failed = _("%(name)s: %(failed)s of %(total)s items failed.")
            notices.append(failed % {"name": line.step.title, **line.counts})
    sources = [f"- \\[{source.number}\\] {link(source.label, source.url)}" for source in final.sources]
    parts = [
        "" if _in_prose(message) else final.text or escaped(final.withheld),
        "\n".join([_("Sources:"), *sources]) if sources else "",
        *map(escaped, notices),
    ]
    extra: dict[str, Any] = {
        "answer_id": str(run.pk),
        "sources": [source_as_json(source) for source in final.sources],
        "steps": [{"id": line.step.id, "name": line.step.title, "state": line.state} for line in lines],
    }
    for line in lines:
        if line.state == State.DONE and (own := step_kinds[line.step.kind].as_markdown):
            appendix = own(run, line.step, line.result, scope)
            parts.append(appendix.markdown)
            extra |= appendix.extra
    return Appendix(blocks(*parts), extra)


def waits_for_person(message: Message, scope: Scope) -> Waiting | None:
    results = results_of(message.run)
    for step in definition_of(message.run).steps if results else ():
        waiting = step_kinds[step.kind].waiting
        if waiting and results[step.id].state == State.WAITING:
            return waiting(message.run, step, results[step.id], scope)
    return None


@describes("workflow_step")
def _describe_step(event: Event, document: Document | None, scope: Scope) -> str | None:
    step = definition_of(event.run).step(event.data["step"])
    return f"{step.title}: {state_label(event.data['state'])}" if step else None


@describes("workflow_item")
def _describe_item(event: Event, document: Document | None, scope: Scope) -> str:
    return f"{_('Item %(number)s') % event.data}: {state_label(event.data['state'])}"
