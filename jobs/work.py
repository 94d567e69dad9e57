"""One attempt at one job: what a handler is given, and what happens when it fails."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from typing import TypeVar

from django.db.models.functions import Now
from django.utils import translation
from django.utils.translation import gettext as _

from jobs.events import emit
from jobs.leases import LeaseLost, held, renewing
from jobs.models import Job, Queue, Run
from jobs.registry import FailureHandler, JobKind, job_kinds
from jobs.runs import CHILD_ENDED, end_run, locked
from jobs.slots import slot
from jobs.wakeups import wake
from tenants import counters
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.log_context import logged_as

logger = logging.getLogger(__name__)
MOST_ATTEMPTS = 5
# After this time a job stores what it has done and passes on the rest, so that others get their turn.
BATCH_SECONDS = 1.0
Item = TypeVar("Item")


class RetryLater(Exception):
    """Puts the job back. After the last attempt it fails with this message.

    `event` is the kind of an event that tells the run's viewers about the wait.
    """

    def __init__(self, reason: str, seconds: float | None = None, *, event: str = "") -> None:
        super().__init__(reason)
        self.seconds, self.event = seconds, event


class Work:
    """A handler works without a transaction, then writes its result and events in one `commit()`.

    It raises `Refusal` to fail at once with a reason. Any other exception is retried.
    """

    def __init__(self, job: Job, run: Run) -> None:
        self.job, self.run, self.args = job, run, job.args
        self.committed = False

    @contextmanager
    def commit(self, state: Job.State = Job.State.DONE, fault: str = "") -> Iterator[Run]:
        """The locked run, if this attempt still holds the lease. The job ends with the block."""
        with locked(self.run.pk) as run:
            if run.ended or not held(self.job).update(state=state, fault=fault):
                raise LeaseLost
            yield run
        self.committed = True

    def through(self, items: Sequence[Item], handle: Callable[[Item], None]) -> list[Sequence[Item]]:
        """Handles a job's items in turn, and gives the batches for which the commit has to add jobs.

        An item that raises gets a job of its own, in which it is retried and fails alone.
        """
        if len(items) == 1:
            handle(items[0])
            return []
        if self.job.attempts > 1:
            # The worker died or the commit failed, and nobody knows which item was the cause.
            return [[item] for item in items]
        apart: list[Sequence[Item]] = []
        until = time.monotonic() + BATCH_SECONDS
        for done, item in enumerate(items, 1):
            try:
                handle(item)
            except Exception:
                apart.append([item])
            if time.monotonic() >= until:
                # In halves, so that slow items spread over the workers.
                middle = (done + len(items) + 1) // 2
                return [batch for batch in (items[done:middle], items[middle:], *apart) if batch]
        return apart

    def slot(self) -> AbstractContextManager[None]:
        """Wrap a model call: waits for one of the run's slots, and holds no database connection."""
        return slot(self.job)


Handler = Callable[[Work], None]


def job(
    kind: str, queue: Queue, *, failed: FailureHandler | None = None, awaited: bool = False
) -> Callable[[Handler], Handler]:
    """Declare a job. `failed` records its final failure under the run's lock; without it the run fails.

    `awaited` marks a short CPU job of an answer, which may take a worker's spare thread.
    """

    def register(handler: Handler) -> Handler:
        job_kinds[kind] = JobKind(queue, handler, failed, awaited)
        return handler

    return register


def perform(claimed: Job) -> None:
    ids = logged_as(run=str(claimed.run_id), job=claimed.pk)
    with ids, in_tenant(claimed.tenant_id), renewing(claimed), suppress(LeaseLost, Run.DoesNotExist):
        run = Run.objects.select_related("member").get(pk=claimed.run_id)
        if run.ended:
            held(claimed).update(state=Job.State.CANCELLED)
            return
        with translation.override(run.language):
            _attempt(Work(claimed, run))


def _attempt(work: Work) -> None:
    if work.job.attempts > MOST_ATTEMPTS:
        reason = _("The worker died each time it tried this step, perhaps for lack of memory.")
        return _fail(work, reason, "LeaseExpired")
    try:
        job_kinds[work.job.kind].handler(work)
        if not work.committed:
            with work.commit():
                pass
    except Refusal as refusal:
        _fail(work, str(refusal), type(refusal).__name__)
    except RetryLater as later:
        _retry(work, str(later), type(later).__name__, later.seconds, later.event)
    except Exception as error:
        _log(work, error)
        _retry(work, _internal_error(error), type(error).__name__, 0.2 * work.job.attempts)


def _retry(work: Work, reason: str, fault: str, seconds: float | None, event: str = "") -> None:
    if work.job.attempts >= MOST_ATTEMPTS:
        return _fail(work, reason, fault)
    _note(work, fault, "retried")
    delay = 2.0**work.job.attempts if seconds is None else seconds
    held(work.job).update(state=Job.State.QUEUED, fault=fault, not_before=Now() + timedelta(seconds=delay))
    wake(work.job.queue, delay=delay)
    if event:
        _announce_wait(work, event, delay)


def _announce_wait(work: Work, kind: str, seconds: float) -> None:
    """Once for all the jobs that meet the same wait."""
    now = time.time()
    with locked(work.run.pk) as run:
        if not (run.ended or run.events.filter(kind=kind, data__until__gt=now + seconds / 2).exists()):
            emit(run, kind, seconds=seconds, until=now + seconds)


def _fail(work: Work, reason: str, fault: str) -> None:
    _note(work, fault, "failed")
    kind = job_kinds.get(work.job.kind)
    if kind and kind.failed:
        try:
            with work.commit(Job.State.FAILED, fault) as run:
                return kind.failed(run, work.job, reason)
        except Exception as error:
            _log(work, error)
    with work.commit(Job.State.FAILED, fault) as run:
        end_run(run, Run.State.FAILED, reason)


def _note(work: Work, fault: str, outcome: str) -> None:
    logger.info("Job %s (%s) met %s: %s", work.job.pk, work.job.kind, fault, outcome)
    counters.count("job_faults", kind=work.job.kind, fault=fault, outcome=outcome)


def _internal_error(error: Exception) -> str:
    message = _("An internal error occurred (%(name)s). The worker's log has the details.")
    return message % {"name": type(error).__name__}


def _log(work: Work, error: Exception) -> None:
    # The exception's own message may quote a document. The log's formatter adds the frames.
    logger.error("Job %s (%s) raised %s", work.job.pk, work.job.kind, type(error).__name__)


@job(CHILD_ENDED, Queue.CPU, awaited=True)
def child_ended(work: Work) -> None:
    """Ending this job makes the parent check its children again."""
