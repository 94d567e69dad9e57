"""Turns a run's events into lines for the page, the terminal and the API, through the viewer's scope."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import ngettext

from jobs.models import Event
from knowledge.models import Document
from knowledge.scope import Scope

# Gets the event's document, if its data has the key "document". Returns None for no line.
Describer = Callable[[Event, Document | None, Scope], str | None]
_describers: dict[str, Describer] = {}


@dataclass(frozen=True)
class ProgressLine:
    number: int
    kind: str
    text: str
    # How far the run is, if the event's data has the keys "done" and "total".
    done: int | None = None
    total: int | None = None


def describes(kind: str) -> Callable[[Describer], Describer]:
    def register(describer: Describer) -> Describer:
        _describers[kind] = describer
        return describer

    return register


def _as_emitted(event: Event) -> Event:
    """An event that `agents.child_runs` has copied from a child run is described as that run's."""
    if "child_event" not in event.data:
        return event
    return Event(
        run_id=event.data["child"], number=event.data["child_event"], kind=event.kind, data=event.data
    )


def lines_of(events: Sequence[Event], scope: Scope) -> list[ProgressLine]:
    """An event about a document that the viewer may not read gives no line."""
    ids = {event.data["document"] for event in events if event.data.get("document")}
    documents = scope.documents().select_related("content").in_bulk(ids) if ids else {}
    lines = []
    for event in events:
        document = documents.get(event.data.get("document"))
        describer = _describers.get(event.kind)
        if describer is None or (event.data.get("document") and document is None):
            continue
        if text := describer(_as_emitted(event), document, scope):
            lines.append(
                ProgressLine(event.number, event.kind, text, event.data.get("done"), event.data.get("total"))
            )
    return lines


@describes("waiting_for_model")
def _describe_wait(event: Event, document: Document | None, scope: Scope) -> str:
    seconds = math.ceil(event.data["seconds"])
    if seconds < 120:
        count = seconds
        text = ngettext(
            "Waiting %(count)s second, as the model server has asked",
            "Waiting %(count)s seconds, as the model server has asked",
            count,
        )
    else:
        count = math.ceil(seconds / 60)
        text = ngettext(
            "Waiting %(count)s minute, as the model server has asked",
            "Waiting %(count)s minutes, as the model server has asked",
            count,
        )
    return text % {"count": count}


def passages_in(event: dict[str, Any]) -> str:
    """How many passages a tool call's event names, in words."""
    count = len(event["chunks"])
    return ngettext("%(count)s passage", "%(count)s passages", count) % {"count": count}
