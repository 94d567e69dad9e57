"""A run's log of numbered events, which every viewer reads from its last number."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from jobs.models import Event, Run
from jobs.notifications import announce
from jobs.registry import kind_of
from jobs.wakeups import routing


def emit(run: Run, kind: str, /, **data: Any) -> None:
    """Append an event to a locked run."""
    emit_each(run, kind, [data])


def emit_each(run: Run, kind: str, data: Sequence[dict[str, Any]]) -> None:
    numbered = enumerate(data, run.last_event + 1)
    Event.objects.bulk_create(Event(run=run, number=number, kind=kind, data=own) for number, own in numbered)
    run.last_event += len(data)
    # No page follows the runs of a command's private pool.
    if not routing.suffix:
        transaction.on_commit(partial(announce, run.pk))
    if after_event := kind_of(run).after_event:
        after_event(run)


def events_after(run_id: UUID, number: int, limit: int = 1000) -> list[Event]:
    return list(Event.objects.filter(run_id=run_id, number__gt=number).order_by("number")[:limit])


def follow(run: Run, *, after: int = 0, pause: float = 0.1) -> Iterator[list[Event]]:
    """Batches of events until the run has ended; an empty batch whenever nothing has happened."""
    began = time.monotonic()
    while True:
        events = events_after(run.pk, after)
        after = events[-1].number if events else after
        run.refresh_from_db()
        yield events
        if run.ended and after >= run.last_event:
            return
        time.sleep(min(pause, 0.01 + (time.monotonic() - began) / 10))
