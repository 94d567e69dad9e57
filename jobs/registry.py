"""The kinds of run and of job that upper apps declare."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jobs.models import Job, Queue, Run

if TYPE_CHECKING:
    from jobs.work import Work

Handler = Callable[["Work"], None]
FailureHandler = Callable[[Run, Job, str], None]
RunHook = Callable[[Run], None]


@dataclass(frozen=True)
class JobKind:
    queue: Queue
    handler: Handler
    failed: FailureHandler | None
    awaited: bool = False


job_kinds: dict[str, JobKind] = {}
run_kinds: dict[str, RunHook] = {}
# Called under the lock of any run that ends, in whatever state.
on_run_end: list[RunHook] = []
# Called under the lock of a run that has a parent, after each of its events.
on_child_event: list[RunHook] = []
# The kinds of run that go on when their parent ends.
outlive_their_parent: set[str] = set()
# Called once in a new model worker, so that its threads do not all load the same things in their first job.
on_worker_start: list[Callable[[], object]] = []
# Called every few seconds by each worker, outside any tenant. Leases are renewed in between: be quick.
on_sweep: list[Callable[[], object]] = []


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


def advances(kind: str) -> Callable[[RunHook], RunHook]:
    """Declare what a run does next, called under its lock whenever it has no open job or child run.

    It adds jobs or child runs, or sets the run waiting for a person. If it does neither, the run is done.
    """

    def register(advance: RunHook) -> RunHook:
        run_kinds[kind] = advance
        return advance

    return register
