"""What a Celery worker runs: the task that empties a queue, scheduled work, and the warm-up."""

import gc
import sys
import threading
from functools import partial
from importlib import import_module
from typing import Any

from celery import shared_task
from celery.signals import celeryd_after_setup, worker_ready

from accounts.key_leases import start_due_checks
from administration.expiry.cleanup import start_due_expiries
from extraction.pipeline.read_jobs import compile_patterns
from jobs.heartbeats import report_presence
from jobs.models import Queue
from jobs.wakeups import TASK
from jobs.worker import SPARE_THREADS, SWITCH_SECONDS, Worker
from knowledge.orphan_files import start_due_sweeps
from knowledge.search.backfill import catch_up_everywhere
from knowledge.sources.sync_run import start_due_syncs
from tables.dates.reminders import start_due_reminders
from tables.following.checks import start_due_table_checks

# Each starts the runs whose time has come. Every worker calls them, so there is no scheduler process.
SCHEDULED = (
    start_due_checks,
    start_due_sweeps,
    start_due_syncs,
    start_due_expiries,
    start_due_table_checks,
    start_due_reminders,
)
_worker = Worker({})


@shared_task(name=TASK)
def work(queue: str) -> None:
    _worker.drain(queue)


@celeryd_after_setup.connect
def count_threads(instance: Any, **_: Any) -> None:
    _worker.threads = {queue: max(1, instance.concurrency - spare) for queue, spare in SPARE_THREADS.items()}


def _warm_up() -> None:
    """Load once what every thread would otherwise load in its first job, and resume the search index."""
    import_module("providers.transport")
    catch_up_everywhere()
    compile_patterns()
    # Exclude start-up objects from garbage collection; a full pass over them would stall every thread.
    gc.freeze()


@worker_ready.connect
def start_housekeeping(sender: Any, **_: Any) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    queues = list(sender.app.amqp.queues.consume_from)
    _worker.start_housekeeping(partial(report_presence, queues), *SCHEDULED)
    if Queue.MODEL in queues:
        threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
