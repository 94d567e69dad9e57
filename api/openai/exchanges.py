"""Maps a chat completion request to a new answer, or to an earlier one if the request is a retry."""

import io
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agents.answer_basis import copy_basis
from agents.blueprints import blueprint_named
from agents.models import Message, Profile, Thread
from agents.run_data import AnswerData
from agents.threads import LONGEST_REQUEST, ask, start_thread
from api.errors import ApiError, invalid
from api.models import Exchange
from api.openai import digests
from api.openai.history import origin_of, recognise
from api.openai.replies import waiting_of
from api.openai.request_body import ClientTurn, CompletionRequest
from api.openai.retries import Attempt
from api.openai.trivial_messages import greeting_language
from api.threads import named_thread
from api.timing import RETRY_WINDOW
from jobs.models import Run
from jobs.runs import OPEN_STATES, stop_run
from knowledge.documents import Opener
from knowledge.seen_documents import copy_seen
from providers.prompt_files import Prompts
from tenants.models import Member

# The kind of run of a message that was answered elsewhere.
IMPORTED = "imported"
MOST_IMPORTED = 20
LONGEST_INSTRUCTIONS = 20_000


@transaction.atomic
def begin_exchange(
    *, member: Member, profile: Profile, request: CompletionRequest, attempt: Attempt
) -> Exchange:
    # A retry may overtake its first attempt, in another process.
    Member.objects.select_for_update(no_key=True).get(pk=member.pk)
    own = Exchange.objects.filter(message__thread__member=member, message__thread__profile=profile)
    own = own.select_related("message__run")
    fingerprint = digests.fingerprint_of(request, attempt.idempotency_key)
    thread = named_thread(member, profile, request.thread_id) if request.thread_id else None
    if retried := _retried(own.filter(fingerprint=fingerprint), attempt, named=thread is not None):
        return _again(retried)
    turns = request.earlier
    if not blueprint_named(profile.blueprint).small_talk:
        turns = [turn for turn in turns if not greeting_language(turn.request)]
    own = own.filter(message__thread=thread) if thread else own
    # In a named thread, only a reply can show that the user has gone back to an earlier point.
    at_end = thread and not any(turn.reply for turn in turns)
    previous, unknown = recognise(own, [] if at_end else turns)
    if thread and previous is None:
        previous = own.order_by("pk").last()
        unknown = [] if thread.messages.exists() else turns
    if previous and (repeated := _repeated(previous, request.last)):
        return _again(repeated)
    if previous and not thread and _has_branched(previous):
        previous, unknown = None, turns
    thread = thread or (previous.message.thread if previous else start_thread(member=member, profile=profile))
    return Exchange.objects.create(
        message=_ask(thread, profile, request, unknown),
        follows=previous,
        fingerprint=fingerprint,
        request=digests.request_of(request.last),
        opening=digests.opening_of(request.last.request),
    )


def _retried(same: QuerySet[Exchange], attempt: Attempt, *, named: bool) -> Exchange | None:
    """The earlier exchange for this same request, unless a person is deliberately asking again."""
    latest = same.order_by("pk").last()
    if latest is None or attempt.idempotency_key:
        return latest
    if latest.message.run.ended and latest.touched_at < timezone.now() - RETRY_WINDOW:
        return None
    if named and latest.followers.exists():
        return None
    if attempt.is_retry or latest.delivery == Exchange.Delivery.ABANDONED:
        return latest
    # Two first attempts at once are two conversations, unless they name the same one.
    waits = latest.delivery == Exchange.Delivery.OPEN and (named or attempt.is_retry is None)
    return latest if waits else None


def _repeated(previous: Exchange, turn: ClientTurn) -> Exchange | None:
    """The answer that the user asks for once more, if asking anew would skip it."""
    request = digests.request_of(turn)
    if previous.request == request and previous.delivery != Exchange.Delivery.DELIVERED:
        return previous
    last = previous.followers.filter(request=request).order_by("pk").last()
    return last if last and (last.unrepeatable or last.delivery != Exchange.Delivery.DELIVERED) else None


def _has_branched(previous: Exchange) -> bool:
    """After an edit a new thread forgets the discarded answers. A table's parts live in the old one."""
    in_thread = Exchange.objects.filter(message__thread=previous.message.thread_id)
    return previous.followers.exists() and not in_thread.filter(unrepeatable=True).exists()


def _again(exchange: Exchange) -> Exchange:
    exchange.attempt += 1
    row = Exchange.objects.filter(pk=exchange.pk)
    row.update(attempt=exchange.attempt, touched_at=timezone.now())
    row.filter(delivery=Exchange.Delivery.ABANDONED).update(delivery=Exchange.Delivery.OPEN)
    return exchange


def _ask(thread: Thread, profile: Profile, request: CompletionRequest, unknown: list[ClientTurn]) -> Message:
    _stop_abandoned(thread)
    too_old = len(unknown) - MOST_IMPORTED
    imported = [turn for at, turn in enumerate(unknown) if at >= too_old or turn.files]
    return ask(
        thread=thread,
        text=request.last.request,
        files=_files_of(request.last),
        earlier_files=[(_import(thread, turn), _files_of(turn)) for turn in imported],
        settings=_with_system(profile, request.system),
    )


def _files_of(turn: ClientTurn) -> list[tuple[str, Opener]]:
    return [(name, partial(io.BytesIO, data)) for name, data in turn.files]


def _stop_abandoned(thread: Thread) -> None:
    """A client's stop button only disconnects; the next message confirms that a stop was meant."""
    for message in thread.messages.filter(run__state__in=OPEN_STATES).select_related("run"):
        if waiting_of(message, thread.member):
            continue
        if not Exchange.objects.filter(message=message, delivery=Exchange.Delivery.ABANDONED).exists():
            text = _("The last answer is still running. Wait for it, or stop it.")
            raise ApiError(409, text, code="thread_busy")
        stop_run(message.run)


def _import(thread: Thread, turn: ClientTurn) -> Message:
    request = turn.request[:LONGEST_REQUEST] or "…"
    run = Run.objects.create(
        kind=IMPORTED,
        member=thread.member,
        state=Run.State.DONE,
        language=translation.get_language() or "en",
        input=AnswerData(thread=str(thread.pk), request=request).model_dump(mode="json"),
        ended_at=timezone.now(),
    )
    message = Message.objects.create(
        thread=thread, run=run, request=request, answer=turn.reply[:LONGEST_REQUEST]
    )
    # After an edit or a change of profile, the reply is one of ours, and its documents come along with it.
    if origin := origin_of(Exchange.objects.filter(message__thread__member=thread.member), turn):
        copy_seen(origin.message.run, to=run)
        copy_basis(origin.message, to=message)
    return message


def _with_system(profile: Profile, system: str) -> dict[str, str]:
    """It follows the profile's instructions, and never replaces them."""
    if not system:
        return {}
    added = Prompts(__file__)("system", text=system)
    instructions = f"{profile.settings.get('instructions', '')}\n\n{added}".strip()
    if len(instructions) > LONGEST_INSTRUCTIONS:
        room = max(0, LONGEST_INSTRUCTIONS - len(instructions) + len(system))
        message = _("With this profile, system messages may have at most %(limit)s characters.")
        raise invalid("messages", message % {"limit": room})
    return {"instructions": instructions}
