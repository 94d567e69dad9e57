"""Child runs of an answer. Their events can be copied to the parent, so that a follower reads one log."""

from contextlib import suppress
from functools import partial
from uuid import UUID

from django.db import transaction

from agents.run_data import AnswerData
from jobs.events import emit
from jobs.models import Event, Run
from jobs.runs import locked, starting


def start_child(kind: str, *, parent: Run, data: AnswerData) -> Run:
    """Starts a child of a locked run, with the parent's member, language and slots."""
    with starting(
        kind,
        member=parent.member,
        data=data,
        parent=parent,
        language=parent.language,
        slot_key=parent.slot_key,
        slot_limit=parent.slot_limit,
    ) as run:
        return run


def copy_events(parent: Run, child_id: UUID | str) -> None:
    """Copies new events into a locked run. If one call is missed, the next catches up."""
    copied = parent.events.filter(data__child=str(child_id), data__has_key="child_event")
    last = copied.order_by("-number").first()
    new = Event.objects.filter(run_id=child_id, number__gt=last.data["child_event"] if last else 0)
    for event in new.exclude(kind__in=("ended", "text")).order_by("number"):
        emit(parent, event.kind, **{**event.data, "child": str(child_id), "child_event": event.number})


def _copy_now(parent_id: UUID, child_id: UUID) -> None:
    with suppress(Run.DoesNotExist), locked(parent_id) as parent:
        if not parent.ended:
            copy_events(parent, child_id)


def copy_events_after_commit(child: Run) -> None:
    # Taking the parent's lock while holding the child's would invert the order of locks.
    if child.parent_id and AnswerData.of(child).shown_in_parent:
        transaction.on_commit(partial(_copy_now, child.parent_id, child.pk), robust=True)
