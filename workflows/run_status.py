"""A run's status by step and item, filtered by what one person may read now."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import F
from django.utils.translation import gettext as _

from agents.progress import lines_of
from agents.thread_scope import NARROWED
from jobs.models import Event, Run
from knowledge.provenance import lost
from knowledge.scope import Scope
from tenants.errors import Refusal
from workflows.definition import Link, LoopStep, Step
from workflows.models import Copy, Item, Result, State
from workflows.output_access import ShownSource, items_of, linked, shown_sources
from workflows.outputs import Output, no_longer_available, without
from workflows.retry import why_no_retry
from workflows.settings import definition_of
from workflows.steps.loop import parallelism_of, section_of

STOPPED = "stopped"


def state_label(state: str) -> str:
    return _("Stopped") if state == STOPPED else str(State(state).label)


def _state(run: Run, state: str) -> str:
    return STOPPED if run.ended and state in (State.RUNNING, State.WAITING) else state


@dataclass
class ItemLine:
    item: Item
    label: str
    state: str
    # What it does now, or why it failed.
    activity: str
    available: bool


@dataclass
class StepLine:
    step: Step
    result: Result
    state: str
    activity: str = ""
    query: str = ""
    notices: list[str] = field(default_factory=list)
    items: list[ItemLine] = field(default_factory=list)
    may_retry: bool = False

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(line.state for line in self.items)
        return {"total": len(self.items), "done": counts[State.DONE], "failed": counts[State.FAILED]}


@dataclass
class StepAnswer:
    """An output that may be shown, or else the reason."""

    text: str = ""
    data: Any = None
    sources: list[ShownSource] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Of the searches behind an item's answer.
    queries: list[str] = field(default_factory=list)
    withheld: str = ""


def step_lines(run: Run, scope: Scope) -> list[StepLine]:
    """Loads no answer's text, since a page asks for this again and again."""
    rows = Result.objects.filter(run=run, item=None, aside__isnull=True).defer("output")
    parts = {
        "notices": F("output__notices"),
        "behind": F("output__documents"),
        "query": F("output__data__query"),
    }
    results: dict[str, Any] = {result.step: result for result in rows.annotate(**parts)}
    if not results:
        return []
    closed = lost(scope, (pk for result in results.values() for pk in result.behind or ()))
    activities, lines, said = _activities(run, scope), [], set[str]()
    for step in definition_of(run).steps:
        result = results[step.id]
        line = StepLine(step, result, _state(run, result.state), activities.get(None, ""))
        line.activity = result.error or (line.activity if line.state == State.RUNNING else "")
        if closed.isdisjoint(result.behind or ()):
            line.query = str(result.query or "") if step.kind in ("search", "web") else ""
            line.notices = [notice for notice in result.notices or () if notice not in said]
            said.update(line.notices)
        if isinstance(step, LoopStep):
            line.items = _item_lines(run, list(items_of(run, step).defer("value")), scope, activities)
            for ahead in [one for one in line.items if one.state == State.RUNNING][parallelism_of(step) :]:
                ahead.state, ahead.activity = State.PENDING, ""
            line.may_retry = not why_no_retry(run, step.id, results)
        lines.append(line)
    if names := lines[0].result.details.get("inherited"):
        lines[0].notices.append(NARROWED % {"names": names})
    if not definition_of(run).reads_files and run.message.attached:
        lines[0].notices.append(_("The attached files were not used: no step of this workflow reads them."))
    return lines


def _activities(run: Run, scope: Scope) -> dict[int | None, str]:
    """By item, and under None for a step outside loops: the inner step, and a tool loop's last call."""
    if run.ended:
        return {}
    running = Result.objects.filter(run=run, state=State.RUNNING, aside__isnull=True)
    rows = list(running.values_list("item_id", "step", "details__loop"))
    calls = Event.objects.filter(run=run, kind="tool_call", data__loop__in=[row[2] for row in rows if row[2]])
    latest = {event.data["loop"]: event for event in calls.order_by("number")}
    texts = {line.number: line.text for line in lines_of(list(latest.values()), scope)}
    doing = {loop: texts.get(event.number) for loop, event in latest.items()}
    titles = {step.id: step.title for step, loop in definition_of(run).walk() if loop}
    return {item: " · ".join(filter(None, [titles.get(step), doing.get(loop)])) for item, step, loop in rows}


def _quoting_reasons(items: list[Item], scope: Scope) -> dict[int, list[str]]:
    failed = [item for item in items if item.state == State.FAILED]
    rows = Result.objects.filter(item__in=failed, state=State.FAILED, aside__isnull=True)
    outputs = {pk: output for pk, output in rows.values_list("item_id", "output") if output}
    closed = lost(scope, (pk for output in outputs.values() for pk in output["documents"]))
    return {pk: one["notices"] for pk, one in outputs.items() if closed.isdisjoint(one["documents"])}


def _item_lines(
    run: Run, items: list[Item], scope: Scope, activities: dict[int | None, str]
) -> list[ItemLine]:
    of_the_list = Copy.objects.filter(result__run=run, result__step__in={item.step for item in items})
    closed = lost(scope, of_the_list.values_list("document_id", flat=True))
    wanted = [item.folder_id for item in items if item.folder_id]
    folders = set(scope.folders().filter(pk__in=wanted).values_list("pk", flat=True))
    quotes, lines = _quoting_reasons(items, scope), []
    for item in items:
        available = closed.isdisjoint(item.documents) and (not item.folder_id or item.folder_id in folders)
        available = available and bool(item.label)
        label = item.label if available else _("Item %(number)s") % {"number": item.position + 1}
        reason = " ".join([item.error, *quotes.get(item.pk, ())])
        activity = reason if item.state == State.FAILED else activities.get(item.pk, "")
        activity = activity if available else _("No longer available to you")
        lines.append(ItemLine(item, label, _state(run, item.state), activity, available))
    return lines


def _answers(outputs: list[Output], scope: Scope) -> list[StepAnswer]:
    closed = lost(scope, (pk for output in outputs for pk in output.documents))
    left = [without(output, closed) for output in outputs]
    outputs = [output or Output() for output in left]
    sources = shown_sources([source for output in outputs for source in output.sources], scope)
    by_number, answers, before = {source.number: source for source in sources}, [], 0
    for output in outputs:
        numbers = range(1, len(output.sources) + 1)
        own = [replace(by_number[before + n], number=n) for n in numbers if before + n in by_number]
        before += len(output.sources)
        answers.append(StepAnswer(output.text, output.data, own, output.notices))
    return [
        one if rest else StepAnswer(withheld=no_longer_available())
        for one, rest in zip(answers, left, strict=True)
    ]


def step_answer(run: Run, step_id: str, scope: Scope) -> StepAnswer:
    try:
        return _answers([linked(run, Link(step=step_id))], scope)[0]
    except Refusal as refusal:
        return StepAnswer(withheld=str(refusal))


def item_answers(run: Run, loop: LoopStep, items: list[Item], scope: Scope) -> list[StepAnswer]:
    results: dict[int | None, dict[str, Result]] = defaultdict(dict)
    for result in Result.objects.filter(item__in=items, aside__isnull=True):
        results[result.item_id][result.step] = result
    sections = [section_of(loop, item, results[item.pk]) for item in items]
    answers = _answers([section.output for section in sections], scope)
    searches = [step.id for step in loop.steps if step.kind in ("search", "web")]
    outputs = {
        pk: [r.output for r in rows.values() if r.step in searches and r.output]
        for pk, rows in results.items()
    }
    closed = lost(scope, (pk for found in outputs.values() for one in found for pk in one["documents"]))
    for at, line in enumerate(_item_lines(run, items, scope, {})):
        if not line.available or (sections[at].error and not line.item.error):
            answers[at] = StepAnswer(withheld=no_longer_available())
        else:
            found = outputs.get(line.item.pk, ())
            answers[at].queries = [
                one["data"]["query"] for one in found if closed.isdisjoint(one["documents"])
            ]
    return answers


def final_answer(run: Run, lines: list[StepLine], scope: Scope) -> StepAnswer | None:
    """The last step's output, without the notices that a step's line has."""
    if run.state != Run.State.DONE or not lines or lines[-1].state != State.DONE:
        return None
    answer = step_answer(run, lines[-1].step.id, scope)
    said = {notice for line in lines for notice in line.notices}
    answer.notices = [notice for notice in answer.notices if notice not in said]
    return answer
