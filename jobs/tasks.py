"""What a Celery worker runs: one task that empties a queue, and a thread that keeps leases in order."""

import gc
import itertools
import logging
import sys
import threading
import time
from typing import Any

from celery import shared_task
from celery.signals import celeryd_after_setup, worker_ready
from django.conf import settings
from django.db import connection

from jobs.heartbeats import report_presence
from jobs.leases import renew_leases, sweep
from jobs.models import Queue
from jobs.registry import on_sweep, on_worker_start
from jobs.spare_thread import SPARE_THREADS, Threads
from jobs.wakeups import TASK, wake
from jobs.work import perform

logger = logging.getLogger(__name__)
_threads: dict[str, Threads] = {}


@shared_task(name=TASK)
def work(queue: str) -> None:
    try:
        for number in itertools.count():
            with _threads[queue].claiming(queue) as job:
                if job is None:
                    return
                if number == 0:
                    wake(queue)
                perform(job)
    finally:
        connection.close()


@celeryd_after_setup.connect
def count_threads(instance: Any, **_: Any) -> None:
    for queue in Queue:
        _threads[queue] = Threads(max(1, instance.concurrency - SPARE_THREADS[queue]))


def _keep_house(queues: list[str]) -> None:
    while True:
        for chore in (renew_leases, sweep, lambda: report_presence(queues), *on_sweep):
            try:
                chore()
            except Exception as error:
                logger.warning("Housekeeping failed and will be tried again: %s", type(error).__name__)
            finally:
                connection.close()
        time.sleep(min(2.0, settings.JOB_LEASE_SECONDS / 4))


def _warm_up() -> None:
    for prepare in on_worker_start:
        prepare()
    # What is loaded by now lives for good; a full collection over it would stall every thread.
    gc.freeze()


@worker_ready.connect
def start_housekeeping(sender: Any, **_: Any) -> None:
    # A thread that hands on a slot needs the interpreter several times, and waits this long for it each time.
    sys.setswitchinterval(0.0005)
    queues = list(sender.app.amqp.queues.consume_from)
    threading.Thread(target=_keep_house, args=[queues], name="housekeeping", daemon=True).start()
    if Queue.MODEL in queues:
        threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
