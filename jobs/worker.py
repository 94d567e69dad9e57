"""A worker's two loops, the same under Celery and inside a command: performing jobs, and housekeeping."""

import itertools
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from jobs.claims import claim
from jobs.leases import renew_leases, sweep
from jobs.models import Job
from jobs.wakeups import queue_name, wake
from jobs.work import perform

logger = logging.getLogger(__name__)
# Threads beyond the usual number, with which a new answer need not wait for other people's long jobs.
SPARE_THREADS = {"cpu": 1, "model": 0}
# Taking over a slot or a child's answer needs the GIL several times, and waits this long for it each time.
SWITCH_SECONDS = 0.0005


class Worker:
    """Once a queue's usual number of threads is busy, a further one takes only urgent jobs.

    An urgent job counts as well, so other work pauses for it as soon as one of its own jobs ends.
    """

    def __init__(self, threads: Mapping[str, int]) -> None:
        self.threads = threads
        self.closing = threading.Event()
        self._busy: Counter[str] = Counter()
        self._counting = threading.Lock()

    def wake(self, queue: str) -> None:
        """Have one more thread call `drain`."""
        wake(queue)

    def claim(self, queue: str, *, only_urgent: bool) -> Job | None:
        return None if self.closing.is_set() else claim(queue_name(queue), only_urgent=only_urgent)

    @contextmanager
    def next_job(self, queue: str) -> Iterator[Job | None]:
        """Claim a job, and count this thread as busy during the block."""
        with self._counting:
            spare = self._busy[queue] >= self.threads[queue]
            self._busy[queue] += not spare
        counted = not spare
        try:
            job = self.claim(queue, only_urgent=spare)
            # Count it only once it has a job, or an idle poll would make a regular thread act as the spare.
            if spare and job:
                with self._counting:
                    self._busy[queue] += 1
                counted = True
            yield job
        finally:
            with self._counting:
                self._busy[queue] -= counted

    def drain(self, queue: str) -> None:
        """Perform jobs until none is left. Finding the first one wakes a further thread."""
        with self._tolerating_errors("Working on jobs"):
            for number in itertools.count():
                with self.next_job(queue) as job:
                    if job is None:
                        return
                    if number == 0:
                        self.wake(queue)
                    perform(job)

    def start_housekeeping(self, *chores: Callable[[], object]) -> None:
        """Runs every two seconds, outside any tenant. Its tasks must be quick, as it also renews leases."""

        def repeat() -> None:
            while not self.closing.is_set():
                for chore in (renew_leases, sweep, *chores):
                    with self._tolerating_errors("Housekeeping"):
                        chore()
                self.closing.wait(min(2.0, settings.JOB_LEASE_SECONDS / 4))

        threading.Thread(target=repeat, name="housekeeping", daemon=True).start()

    @contextmanager
    def _tolerating_errors(self, activity: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.closing.is_set():
                logger.warning("%s failed and will be tried again: %s", activity, type(error).__name__)
        finally:
            connection.close()
