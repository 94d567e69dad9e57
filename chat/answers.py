"""What the page shows of an answer, through the viewer's scope: at once, or as updates while it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from agents.answer_basis import shown_answer
from agents.blueprints import blueprint_of_run
from agents.models import Message
from agents.progress import ProgressLine, lines_of
from agents.prose import as_html
from agents.resumption import is_resumable
from chat.models import Rating
from jobs.events import events_after
from jobs.models import Run
from knowledge.models import Document
from knowledge.scope import Scope


@dataclass(frozen=True)
class Turn:
    """A request and its answer."""

    message: Message
    attachments: list[Document]
    prose: SafeString
    result: SafeString
    rating: Rating | None

    @property
    def resumable(self) -> bool:
        return is_resumable(self.message.run)


def result_of(message: Message, scope: Scope) -> SafeString:
    blueprint = blueprint_of_run(message.run.kind)
    if blueprint is None or blueprint.render_result is None:
        return SafeString()
    return mark_safe(blueprint.render_result(message, scope).strip())


def turns_of(messages: Sequence[Message], scope: Scope) -> list[Turn]:
    attached = scope.documents().in_bulk({pk for message in messages for pk in message.attached})
    ratings = {rating.message_id: rating for rating in Rating.objects.filter(message__in=messages)}
    return [
        Turn(
            message,
            [attached[pk] for pk in message.attached if pk in attached],
            as_html(shown_answer(message, scope)),
            result_of(message, scope),
            ratings.get(message.pk),
        )
        for message in messages
    ]


def all_steps(run: Run, scope: Scope) -> list[ProgressLine]:
    return lines_of(events_after(run.pk, 0, limit=run.last_event), scope)


def update_after(message: Message, scope: Scope, *, number: int, with_result: bool) -> dict[str, Any] | None:
    """The next piece of the log, for a page that has it up to `number`. None while nothing is new."""
    run = message.run
    # The run was read first, so events that came later wait for the next update, with their answer.
    events = [event for event in events_after(run.pk, number) if event.number <= run.last_event]
    number = events[-1].number if events else number
    ended = run.ended and number >= run.last_event
    if not (events or ended):
        return None
    return {
        "number": number,
        "ended": ended,
        "behind": number < run.last_event,
        "steps": [
            {"text": line.text, "done": line.done, "total": line.total} for line in lines_of(events, scope)
        ],
        "outcome": render_to_string(
            "chat/outcome.html",
            {
                "message": message,
                "prose": as_html(shown_answer(message, scope)),
                "resumable": is_resumable(run),
            },
        ).strip(),
        "result": result_of(message, scope) if with_result else None,
    }
