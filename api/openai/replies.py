"""What a client gets of an answer, through its member's scope as it is at that moment."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agents.answer_basis import shown_answer
from agents.blueprints import Appendix, Waiting, blueprint_named, blueprint_of_run
from agents.markdown import absolute, blocks, escaped, link, offers
from agents.models import Message, Profile
from agents.progress import lines_of
from agents.threads import is_disclosed
from api.errors import ApiError
from api.models import Exchange
from api.openai import digests
from chat.conversation_viewer import disclosure
from jobs.events import events_after
from jobs.models import Run
from knowledge.scope import Scope
from providers.types import Usage
from providers.usage import usage_of
from tenants.models import Member

# Where an image begins, and after the name of a tag that could load or run something.
_LOADING = re.compile(r"!(?=\[)|<[a-z][a-z0-9-]*(?=[\s/])|<(?:script|style)(?=>)", re.I)


@dataclass(frozen=True)
class ClientReply:
    """A finished reply. A stream has sent some of `prose` already."""

    prose: str
    below: str = ""
    usage: Usage = field(default_factory=Usage)
    extra: dict[str, Any] = field(default_factory=dict)
    complete: bool = True
    # The answer failed, and has nothing to show.
    error: ApiError | None = None

    @property
    def text(self) -> str:
        return blocks(self.prose, self.below)


@dataclass(frozen=True)
class AnswerPoll:
    prose: str
    progress: list[str]
    # The number of the last event that was read.
    number: int
    reply: ClientReply | None


def inert(prose: str) -> str:
    """Disables images: a prompt injection could put document text in an image URL, which a client would load.

    Inserts a zero-width space. The result for a prefix of the text is a prefix of the full result, as
    streaming requires.
    """
    return _LOADING.sub("\\g<0>\u200b", prose).replace("](/", f"]({settings.PUBLIC_URL}/")


def greeting(profile: Profile, language: str) -> str:
    blueprint = blueprint_named(profile.blueprint)
    with translation.override(language):
        opening = _("This is “%(name)s”.") % {"name": profile.name}
        return blocks(escaped(f"{opening} {blueprint.description}"), offers(map(str, blueprint.examples)))


def waiting_of(message: Message, member: Member) -> Waiting | None:
    blueprint = blueprint_of_run(message.run.kind)
    if message.run.state != Run.State.WAITING or not (blueprint and blueprint.waits_for_person):
        return None
    return blueprint.waits_for_person(message, Scope.for_member(member))


def poll_answer(exchange_id: int, member: Member, *, after: int | None) -> AnswerPoll:
    """Polls the answer, with the progress since the event `after`, or without progress."""
    exchanges = Exchange.objects.select_related("message__run", "message__thread", "follows")
    exchange = exchanges.filter(pk=exchange_id, message__thread__member=member).first()
    if exchange is None:
        raise ApiError(404, _("The thread was deleted before its answer had ended."), code="thread_deleted")
    message, scope = exchange.message, Scope.for_member(member)
    run = message.run
    with translation.override(run.language):
        events = events_after(run.pk, after) if after is not None and after < run.last_event else []
        progress = [escaped(line.text) for line in lines_of(events, scope)]
        waiting = waiting_of(message, member)
        reply = _reply(exchange, scope, waiting) if run.ended or waiting else None
        prose = inert(shown_answer(message, scope))
    return AnswerPoll(prose, progress, events[-1].number if events else after or 0, reply)


def _reply(exchange: Exchange, scope: Scope, waiting: Waiting | None) -> ClientReply:
    message = exchange.message
    run, blueprint = message.run, blueprint_of_run(message.run.kind)
    appendix = blueprint.as_markdown(message, scope) if blueprint and blueprint.as_markdown else Appendix()
    page = reverse("chat:thread", args=[message.thread_id])
    extra: dict[str, Any] = {"thread_id": str(message.thread_id), "answer_id": str(run.pk)}
    extra |= {"state": run.state, "url": absolute(page), **appendix.extra}
    notes, error = [], None
    if waiting:
        extra["waiting"] = {"text": waiting.text, "url": absolute(waiting.url)}
        notes.append(f"{escaped(waiting.text)} {link(_('Open in Auslese'), waiting.url)}")
    elif run.state != Run.State.DONE:
        reason = run.error or _("The answer was stopped before it was complete.")
        extra["error"] = reason
        notes.append(f"**{escaped(reason)}**")
        if run.state == Run.State.FAILED and not (message.answer or "table" in extra):
            error = ApiError(502, reason, code="answer_failed")
    if exchange.follows and exchange.follows.delivery != Exchange.Delivery.DELIVERED:
        missed = _("The answer before this one did not reach you in full.")
        notes.append(f"{missed} {link(_('Open in Auslese'), page)}")
    if is_disclosed(run):
        extra["disclosure"] = disclosure()
    below = blocks(
        *notes, appendix.markdown, f"*{escaped(disclosure())}*" if _must_disclose(exchange) else ""
    )
    return ClientReply(
        inert(shown_answer(message, scope)), below, usage_of(run), extra, "error" not in extra, error
    )


def _must_disclose(exchange: Exchange) -> bool:
    """Whether to add the disclosure to the text, which is all that a client shows. Once per thread."""
    before = exchange.follows
    told = before and before.delivery == Exchange.Delivery.DELIVERED and is_disclosed(before.message.run)
    return is_disclosed(exchange.message.run) and not told


def record_delivery(*, exchange_id: int, reply: ClientReply) -> None:
    """Before the last bytes are sent, since the client's next request may follow them at once."""
    Exchange.objects.filter(pk=exchange_id).update(
        delivery=Exchange.Delivery.DELIVERED,
        marks=digests.marks_to_keep(reply.text),
        unrepeatable="table" in reply.extra or "waiting" in reply.extra,
        touched_at=timezone.now(),
    )


def record_abandonment(*, exchange: Exchange) -> None:
    """The run goes on, so that a retry finds it."""
    waited_for = Exchange.objects.filter(
        pk=exchange.pk, attempt=exchange.attempt, delivery=Exchange.Delivery.OPEN
    )
    waited_for.update(delivery=Exchange.Delivery.ABANDONED, touched_at=timezone.now())
