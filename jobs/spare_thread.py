"""A CPU worker's spare thread, with which a new answer need not wait for other people's long jobs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jobs.claims import claim
from jobs.models import Job

SPARE_THREADS = {"cpu": 1, "model": 0}


class Threads:
    """Once the usual number of threads is busy, a further one takes only urgent jobs.

    An urgent job counts as well, so other work pauses for it as soon as one of its own jobs ends.
    """

    def __init__(self, usual: int) -> None:
        self._usual, self._busy = usual, 0
        self._counting = threading.Lock()

    @contextmanager
    def claiming(self, queue: str) -> Iterator[Job | None]:
        with self._counting:
            spare = self._busy >= self._usual
            self._busy += not spare
        counted = not spare
        try:
            job = claim(queue, only_urgent=spare)
            # Not before it has a job, or its look alone would send a usual thread home.
            if spare and job:
                with self._counting:
                    self._busy, counted = self._busy + 1, True
            yield job
        finally:
            with self._counting:
                self._busy -= counted
