"""Resumes a run that has failed."""

from django.utils.translation import gettext as _

from agents.models import Message
from agents.scopes import scope_of
from jobs.models import Run
from jobs.runs import locked
from tenants.errors import Refusal
from workflows import engine
from workflows.definition import LoopStep
from workflows.models import Copy, Result, State
from workflows.output_access import items_of
from workflows.settings import WorkflowData, definition_of
from workflows.steps.loop import open_items


def resume(message: Message) -> Message:
    """Goes on at the first step that is not done. A loop keeps its finished items and inner steps."""
    with locked(message.run_id) as run:
        scope_of(run)
        results = engine.results_of(run)
        steps = definition_of(run).steps if results else []
        step = next((step for step in steps if results[step.id].state != State.DONE), None)
        result = results[step.id] if step else None
        if run.state != Run.State.FAILED or (result and result.error and not result.started_at):
            raise Refusal(_("This run cannot be resumed. Ask again."))
        run.state, run.error, run.ended_at = Run.State.RUNNING, "", None
        WorkflowData.of(run).resumed += 1
        if result is None or result.state == State.WAITING:
            return message
        own = Result.objects.filter(pk=result.pk)
        if isinstance(step, LoopStep) and items_of(run, step).exists():
            own.update(state=State.RUNNING, error="", ended_at=None)
            _reopen_items(run, step)
        else:
            Copy.objects.filter(result=result).delete()
            own.update(state=State.PENDING, output=None, error="", ended_at=None)
    return message


def _reopen_items(run: Run, loop: LoopStep) -> None:
    inner = Result.objects.filter(run=run, item__step=loop.id, aside__isnull=True)
    inner.exclude(state=State.DONE).delete()
    items = items_of(run, loop)
    # The error stays, since it marks the item as having run before.
    items.filter(state=State.RUNNING).update(error=_("Stopped"))
    items.exclude(state=State.DONE).update(state=State.PENDING)
    open_items(run, loop)
