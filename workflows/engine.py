"""Takes a run from step to step. Everything here is called with the run locked."""

from typing import Any

from django.utils import timezone

from agents.run_data import AnswerData
from agents.scopes import scope_of
from agents.thread_scope import focus_of
from agents.threads import set_answer
from jobs.events import emit
from jobs.models import Run
from jobs.runs import end_run
from knowledge.models import Document
from knowledge.scope import not_available
from knowledge.seen_documents import record_seen
from tenants.errors import Refusal
from tenants.storable import storable_json
from workflows.definition import AiStep, Link, Step
from workflows.kinds import step_kinds
from workflows.models import Copy, Item, Result, State
from workflows.output_access import linked
from workflows.outputs import Output, Section, no_longer_available, without
from workflows.settings import definition_of


def results_of(run: Run) -> dict[str, Result]:
    """Of the steps outside loops, by their ids. Empty until the attached files have been read."""
    rows = Result.objects.filter(run=run, item=None, aside__isnull=True).defer("output")
    return {result.step: result for result in rows}


def advance(run: Run) -> None:
    """Starts the first step that has not run, and so on until one has work to do or waits."""
    steps = definition_of(run).steps
    try:
        results = results_of(run) or _prepared(run)
    except Refusal as refusal:
        end_run(run, Run.State.FAILED, str(refusal))
        return
    for step in steps:
        result = results[step.id]
        if result.state == State.PENDING:
            start(run, step, result)
        if result.state == State.WAITING and result.details.pop("stale", False):
            _refresh(run, step, result)
        if run.ended or result.state == State.RUNNING:
            return
        if result.state == State.WAITING:
            run.state = Run.State.WAITING
            return
        if result.state == State.FAILED:
            end_run(run, Run.State.FAILED, f"{step.title}: {result.error}")
            return
        if result.details.get("ends_run"):
            return
    _answer(run, steps[-1])


def _refresh(run: Run, step: Step, result: Result) -> None:
    result.save(update_fields=["details"])
    try:
        if refresh := step_kinds[step.kind].refresh:
            refresh(run, step, result)
    except Refusal as refusal:
        fail(run, result, str(refusal))


def _narrow_to_references(run: Run) -> str:
    """Returns the references that the run has inherited from its thread."""
    scope = scope_of(run)
    focus = focus_of(run, scope)
    referred = focus.referred
    if referred.outside:
        refusal = not_available(referred.outside[0])
        raise Refusal(f"{refusal} {focus.notice}") if focus.inherited else refusal
    if referred.ids:
        attachments = scope.collections().filter(listed=False).values_list("pk", flat=True)
        AnswerData.of(run).narrowing = {"collections": [*referred.ids, *attachments]}
    return focus.inherited_names


def _prepared(run: Run) -> dict[str, Result]:
    inherited = _narrow_to_references(run)
    results: dict[str, Result] = {}
    for step in definition_of(run).steps:
        details = {"inherited": inherited} if inherited and not results else {}
        result = results[step.id] = Result.objects.create(run=run, step=step.id, details=details)
        if prepare := step_kinds[step.kind].prepare:
            try:
                prepare(run, step, result)
            except Refusal as refusal:
                result.state, result.error = State.FAILED, str(refusal)
            result.save()
    return results


def _answer(run: Run, last: Step) -> None:
    """An answer's text outlives document versions, so output that copies one is shown but not stored."""
    try:
        output = linked(run, Link(step=last.id))
    except Refusal as refusal:
        return end_run(run, Run.State.FAILED, str(refusal))
    return set_answer(run, "" if output.copied else output.text)


def start(run: Run, step: Step, result: Result) -> None:
    result.state, result.started_at, result.error = State.RUNNING, timezone.now(), ""
    result.save()
    _announce(run, result)
    try:
        step_kinds[step.kind].start(run, step, result)
    except Refusal as refusal:
        fail(run, result, str(refusal))


def keep(run: Run, result: Result, output: Output) -> None:
    """Sets the row's output; the caller saves it. Refuses if a source document was deleted."""
    record_seen(run, output.documents)
    contents = dict(Document.objects.filter(pk__in=output.basis).values_list("pk", "content_id"))
    if (rest := without(output, output.basis - set(contents))) is None:
        raise Refusal(no_longer_available())
    copied = set(rest.copied)
    Copy.objects.bulk_create(
        Copy(result=result, document_id=pk, content_id=contents[pk] if pk in copied else None)
        for pk in rest.basis
    )
    result.output = storable_json(rest.stored())


def finish(run: Run, result: Result, output: Output | None) -> None:
    """With None, uses the output that is already set. The next step starts when the lock is released."""
    try:
        if output is not None:
            keep(run, result, output)
    except Refusal as refusal:
        return fail(run, result, str(refusal))
    result.state = State.DONE
    return _ended(run, result)


def fail(run: Run, result: Result, reason: str) -> None:
    """Fails the run or, for an inner step, only its item."""
    result.state, result.error = State.FAILED, storable_json(reason)
    _ended(run, result)


def wait(run: Run, result: Result) -> None:
    """Holds the run, without a worker, until someone locks it and calls `finish` or `fail`."""
    result.state = State.WAITING
    result.save()
    _announce(run, result)


def _ended(run: Run, result: Result) -> None:
    result.ended_at = timezone.now()
    result.save()
    if result.aside is not None:
        owner = definition_of(run).step(result.step)
        if owner and (aside_ended := step_kinds[owner.kind].aside_ended):
            aside_ended(run, owner, result)
    elif result.item_id:
        loop = definition_of(run).loop_around(result.step)
        if loop and (inner_ended := step_kinds[loop.kind].inner_ended):
            inner_ended(run, loop, result)
    _announce(run, result)


def _announce(run: Run, result: Result) -> None:
    if result.item_id is None and result.aside is None:
        emit(run, "workflow_step", step=result.step, state=result.state)


def start_aside(
    run: Run, owner: Result, step: AiStep, *, given: list[Section], item: Item | None = None, **kept: Any
) -> Result:
    """Runs an extra AI step (an "aside") that is not in the definition, on behalf of a waiting step.

    `given` holds labelled texts whose sources the model may cite. The prompt is used verbatim. With an `item`
    it can bind that item's folder. `kept` is stored in the new row's `aside`.
    """
    aside = {**kept, "step": step.model_dump(mode="json"), "given": Output(sections=given).stored()}
    result = Result(run=run, step=owner.step, item=item, aside=storable_json(aside))
    start(run, step, result)
    return result


def step_of(run: Run, result: Result) -> Any:
    if result.aside is not None:
        return AiStep.model_validate(result.aside["step"])
    return definition_of(run).step(result.step)
