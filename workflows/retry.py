"""Runs one failed item again, and with it the steps after its loop."""

from uuid import UUID

from django.utils.translation import gettext as _

from agents.scopes import scope_of
from agents.threads import own_message, set_answer
from jobs.models import Run
from jobs.runs import locked
from knowledge.scope import not_available
from tenants.errors import Refusal
from tenants.models import Member
from workflows.definition import LoopStep
from workflows.engine import results_of
from workflows.kinds import step_kinds
from workflows.models import Copy, Item, Result, State
from workflows.settings import definition_of
from workflows.steps.loop import open_items


def why_no_retry(run: Run, loop_id: str, results: dict[str, Result]) -> str:
    if run.state == Run.State.STOPPED:
        return _("This run was ended. Start it again.")
    steps = definition_of(run).steps
    for step in steps[[step.id for step in steps].index(loop_id) + 1 :]:
        state = results[step.id].state
        if state == State.RUNNING:
            return _("“%(name)s” is running. Retry the item once it has ended.") % {"name": step.title}
        if state == State.DONE and not step_kinds[step.kind].repeatable:
            return _("“%(name)s” is complete, so the answers can no longer change.") % {"name": step.title}
    return ""


def retry_item(*, member: Member, run_id: UUID | str, item_id: int) -> None:
    with locked(own_message(member, run_id).run_id) as run:
        item = Item.objects.filter(run=run, pk=item_id).first()
        if item is None:
            raise not_available(item_id)
        if item.state != State.FAILED:
            raise Refusal(_("Only an item that has failed can be retried."))
        scope_of(run)
        results, steps = results_of(run), definition_of(run).steps
        if reason := why_no_retry(run, item.step, results):
            raise Refusal(reason)
        at = [step.id for step in steps].index(item.step)
        for later in steps[at + 1 :]:
            _take_back(run, results[later.id])
        Result.objects.filter(pk=results[item.step].pk).update(state=State.RUNNING, error="", ended_at=None)
        item.state = State.PENDING
        item.save(update_fields=["state"])
        run.state, run.error, run.ended_at = Run.State.RUNNING, "", None
        set_answer(run, "")
        loop = steps[at]
        assert isinstance(loop, LoopStep)
        open_items(run, loop)


def _take_back(run: Run, result: Result) -> None:
    if result.state == State.WAITING:
        result.details["stale"] = True
        result.save(update_fields=["details"])
    elif result.started_at:
        Copy.objects.filter(result=result).delete()
        Item.objects.filter(run=run, step=result.step).delete()
        # A loop's folders stay those that it had when the run started.
        result.details = {
            key: value for key, value in result.details.items() if key in ("folders", "inherited")
        }
        result.state, result.output, result.error = State.PENDING, None, ""
        result.save()
