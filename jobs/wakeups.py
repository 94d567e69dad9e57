"""Wakes workers through Celery. A message carries no work, so a lost or doubled one does no harm."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)
TASK = "jobs.work"
# A woken thread works until its queue is empty, and wakes another when it finds work. Each message to a busy
# CPU worker costs its spare thread a query.
MOST_MESSAGES = {"cpu": 4, "model": 32}


@dataclass
class Routing:
    """Set while this process has worker threads of its own; see `jobs.worker_pool`."""

    # Appended to the queue of each job that this process adds, so that no other process claims it.
    suffix: str = ""
    wake_locally: Callable[[str], None] | None = None


routing = Routing()


def queue_name(queue: str) -> str:
    return f"{queue}{routing.suffix}"


@cache
def _sender() -> "Celery":
    from celery import Celery  # Most commands wake only their own threads.

    app = Celery("auslese", set_as_current=False)
    app.config_from_object(settings, namespace="CELERY")
    return app


def wake(queue: str, threads: int = 1, *, delay: float | None = None) -> None:
    if routing.wake_locally and threads and not delay:
        routing.wake_locally(queue.partition(":")[0])
    if routing.suffix:
        return
    try:
        for _ in range(min(threads, MOST_MESSAGES[queue])):
            _sender().send_task(
                TASK, args=[str(queue)], queue=str(queue), countdown=delay, ignore_result=True
            )
    except Exception as error:
        logger.warning("Could not wake a worker, the sweeper will: %s", type(error).__name__)
