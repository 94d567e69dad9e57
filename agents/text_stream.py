"""Streams an answer's text while a model writes it.

The text is stored only in the message. A `text` event just signals a change, so the event log holds no
document text, and a retried job overwrites what its last attempt wrote.
"""

import math
import time
from collections.abc import Callable

from agents.threads import set_answer
from jobs.events import emit
from jobs.leases import LeaseLost, held
from jobs.models import Run
from jobs.notifications import announce
from jobs.runs import locked
from jobs.slots import release_connection
from jobs.work import Work

BATCH_SECONDS = 0.15


def show_text(run: Run, text: str) -> None:
    """Replace the prose of a locked run's answer, and tell those who follow it."""
    set_answer(run, text)
    emit(run, "text", length=len(text))


class AnswerStream:
    """Pass `add` as a model's `on_text`. The job's commit writes the whole text, with `set_answer`."""

    def __init__(self, work: Work, *, prose: Callable[[str], str] = str) -> None:
        self._work, self._prose = work, prose
        self._written_at = -math.inf
        self.text = ""

    def add(self, piece: str) -> None:
        self.text += piece
        if time.monotonic() - self._written_at >= BATCH_SECONDS:
            self._write()

    def _write(self) -> None:
        with locked(self._work.run.pk) as run:
            # Raising here also aborts the model call, so a stopped answer stops costing tokens.
            if run.ended or not held(self._work.job).exists():
                raise LeaseLost
            show_text(run, self._prose(self.text))
        if self._written_at == -math.inf:
            announce(run.pk, urgent=True)
        release_connection()
        self._written_at = time.monotonic()


class Relay:
    """Follows an answer's text for a client that can only append."""

    def __init__(self) -> None:
        self._sent = ""

    def delta(self, answer: str, *, final: bool = False) -> str:
        """The text to append. After a restart it skips what was sent, or else begins a new paragraph."""
        sent = self._sent
        if not answer or (sent.startswith(answer) and not (final and sent.rstrip() != answer.rstrip())):
            return ""
        self._sent = answer
        for known in (sent, sent.rstrip()):
            if answer.startswith(known):
                return answer[len(known) :]
        return f"\n\n{answer}"
