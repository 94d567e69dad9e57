"""Ends a run whose model is down, instead of failing item after item."""

from jobs.models import Job, Queue, Run
from jobs.runs import add_job, end_run
from jobs.work import Work, job
from providers.choice import model_errors_as_job_errors, model_for
from providers.error_messages import code_of
from providers.types import Task
from workflows import engine
from workflows.definition import AiStep, LoopStep
from workflows.models import Result, State
from workflows.output_access import items_of, result_of
from workflows.settings import WorkflowData, definition_of
from workflows.steps.ai import USAGE_STEP
from workflows.steps.material import prompt

# These errors are never caused by the item.
_OF_THE_SERVER = ("unreachable", "rate_limited", "quota", "budget_spent")
# One item can cause these errors, but hardly this many in a row.
_OF_EITHER = ("unavailable", "timeout", "dropped", "garbled", "bad_key", "not_found")
IN_A_ROW = 5
PROBE = "workflows.probe"


def _model_is_down(run: Run, loop: LoopStep, failed: Result) -> bool:
    if (code := code_of(failed.error)) not in _OF_EITHER:
        return code in _OF_THE_SERVER
    # The threshold rises with each resume, so items that really are the cause cannot block the rest forever.
    wanted = IN_A_ROW * (1 + WorkflowData.of(run).resumed)
    ended = Result.objects.filter(run=run, item__step=loop.id, ended_at__isnull=False)
    errors = ended.order_by("-ended_at").values_list("error", flat=True)[:wanted]
    return (
        sum(code_of(error) in _OF_EITHER for error in errors) == wanted
        and items_of(run, loop).filter(state=State.PENDING).exists()
    )


def check_for_outage(run: Run, loop: LoopStep, result: Result) -> None:
    """Called when one of the loop's inner steps has ended."""
    if run.ended:
        return
    if result.state == State.FAILED and _model_is_down(run, loop, result):
        _end(run, loop, result.error)
    elif not items_of(run, loop).filter(state__in=(State.PENDING, State.RUNNING)).exists():
        _probe_if_in_doubt(run, loop)


def _end(run: Run, loop: LoopStep, reason: str) -> None:
    # A person who retries an item during a review must not lose the review by it.
    if Result.objects.filter(run=run, state=State.WAITING).exists():
        return
    unfinished = Result.objects.filter(run=run, item__step=loop.id, state=State.RUNNING)
    unfinished.update(state=State.FAILED, error=reason)
    items_of(run, loop).filter(state=State.RUNNING).update(state=State.FAILED, error=reason)
    engine.fail(run, result_of(run, loop.id), reason)
    end_run(run, Run.State.FAILED, f"{loop.title}: {reason}")


def _probe_if_in_doubt(run: Run, loop: LoopStep) -> None:
    """With no items left, tests whether the server or the items failed. The next step waits for this."""
    if result_of(run, loop.id).state != State.DONE:
        return
    failed = Result.objects.filter(run=run, item__step=loop.id, state=State.FAILED, aside__isnull=True)
    doubtful = {step for step, error in failed.values_list("step", "error") if code_of(error) in _OF_EITHER}
    for endpoint in {one.endpoint for one in loop.steps if isinstance(one, AiStep) and one.id in doubtful}:
        add_job(run, PROBE, loop=loop.id, endpoint=endpoint)


def _probe_failed(run: Run, probe: Job, reason: str) -> None:
    loop = definition_of(run).step(probe.args["loop"])
    assert isinstance(loop, LoopStep)
    if code_of(reason) in (*_OF_THE_SERVER, *_OF_EITHER):
        _end(run, loop, reason)


@job(PROBE, Queue.MODEL, failed=_probe_failed)
def probe(work: Work) -> None:
    with model_errors_as_job_errors():
        if model := model_for(Task.MAIN, work=work, endpoint_id=work.args["endpoint"]):
            model.chat([{"role": "user", "content": prompt("probe")}], step=USAGE_STEP, max_tokens=16)
