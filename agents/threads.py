"""Threads: asking in one, and finding a member's own threads and messages."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.blueprints import blueprint_named, blueprint_of_run
from agents.models import Message, Profile, Thread
from agents.path_filters import require_current_filter
from agents.profiles import checked_settings, usable_profile
from agents.run_data import AnswerData, AnswerOptions, Narrowing
from agents.setting_types import within_ceilings
from jobs.models import Run
from jobs.runs import OPEN_STATES, starting, stop_run
from knowledge.documents import Opener, remove_collection, remove_documents
from knowledge.imports import import_files
from knowledge.models import Collection, SeenDocument
from knowledge.scope import Scope, not_available
from knowledge.seen_documents import record_seen, unreadable_seen
from knowledge.sharing import create_collection
from tenants.errors import Refusal
from tenants.models import Member
from tenants.storable import storable

LONGEST_REQUEST = 20_000
NO_ANSWER = "(This answer is not available.)"
# Higher-level apps name the attachments that they still need, and remove them once they do not.
attachment_users: list[Callable[[Collection], Iterable[int]]] = []


def start_thread(*, member: Member, profile: Profile) -> Thread:
    return Thread.objects.create(member=member, profile=usable_profile(member, profile.slug))


def own_thread(member: Member, thread_id: UUID | str) -> Thread:
    if thread := Thread.objects.filter(member=member, pk=thread_id).select_related("profile").first():
        return thread
    raise not_available(thread_id)


def own_message(member: Member, run_id: UUID | str) -> Message:
    messages = Message.objects.filter(thread__member=member).select_related("run", "thread")
    if message := messages.filter(run_id=run_id).first():
        return message
    if message := messages.filter(run__children__pk=run_id).first():
        return child_message(message, message.run.children.get(pk=run_id))
    raise not_available(run_id)


def child_message(message: Message, child: Run) -> Message:
    """An unsaved `Message` for a child run, so that it can be rendered like an answer."""
    if blueprint_of_run(child.kind) is None:
        raise not_available(child.pk)
    request = AnswerData.of(child).request
    return Message(thread=message.thread, run=child, request=request, created_at=child.created_at)


def attachments_of(thread: Thread) -> Collection:
    """The thread's own unlisted collection, made on first need."""
    if thread.attachments is None:
        name = f"thread-{thread.pk.hex}"
        thread.attachments = create_collection(
            actor=thread.member, title=_("Attachments"), name=name, listed=False
        )
        thread.save(update_fields=["attachments"])
    return thread.attachments


def _attach(thread: Thread, files: list[tuple[str, Opener]], run: Run) -> list[int]:
    if not files:
        return []
    collection = attachments_of(thread)
    added = import_files(actor=thread.member, collection=collection, files=files, parent=run, keep_both=True)
    added.raise_refusal()
    return [document.pk for document in added.documents]


def _checked_request(text: str) -> str:
    text = storable(text).strip()
    if not text:
        raise Refusal(_("The message is empty."))
    if len(text) > LONGEST_REQUEST:
        message = _("A message may have at most %(limit)s characters. Attach longer text as a file.")
        raise Refusal(message % {"limit": LONGEST_REQUEST})
    return text


@transaction.atomic
def ask(
    *,
    thread: Thread,
    text: str,
    files: Iterable[tuple[str, Opener]] = (),
    earlier_files: Iterable[tuple[Message, Iterable[tuple[str, Opener]]]] = (),
    settings: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    narrowing: Narrowing | None = None,
) -> Message:
    """Start the answer to a request. Its first stage begins once the attached files have been read.

    `settings` override the profile's for this run and are for the operator alone. `options` are the
    fields of `AnswerOptions`.
    `earlier_files` belong to messages that were answered elsewhere, and have just been copied here.
    """
    text = _checked_request(text)
    thread.refresh_from_db(from_queryset=Thread.objects.select_for_update(no_key=True))
    if thread.profile is None:
        raise Refusal(_("The profile of this thread was deleted. Start a new thread."))
    profile = usable_profile(thread.member, thread.profile.slug)
    require_current_filter(profile)
    through_child = Q(run__state=Run.State.WAITING, run__children__state=Run.State.RUNNING)
    if thread.messages.filter(Q(run__state=Run.State.RUNNING) | through_child).exists():
        raise Refusal(_("The last answer is still running. Wait for it, or stop it."))
    blueprint = blueprint_named(profile.blueprint)
    chosen = within_ceilings(checked_settings(blueprint, {**profile.settings, **(settings or {})}))
    chosen.require_runnable()
    with starting(
        blueprint.run_kind,
        member=thread.member,
        data=AnswerData(
            request=text,
            thread=str(thread.pk),
            profile=profile.pk,
            settings=chosen.model_dump(mode="json"),
            options=AnswerOptions(**(options or {})),
            narrowing=narrowing or {},
        ),
        slot_key=f"profile:{profile.pk}",
        slot_limit=chosen.slots,
    ) as run:
        message = Message(thread=thread, run=run, request=text)
        for one, its_files in [*earlier_files, (message, files)]:
            one.attached = _attach(thread, list(its_files), run)
            one.save()
        thread.title = thread.title or Truncator(" ".join(text.split())).chars(80)
        thread.save()
    message.refresh_from_db()
    return message


def is_disclosed(run: Run) -> bool:
    """Whether the conversation viewer was on when its message was sent."""
    return bool(AnswerData.of(run).settings.get("conversation_viewer"))


def set_answer(run: Run, text: str) -> None:
    """Write the prose of a locked run's answer."""
    Message.objects.filter(run=run).update(answer=storable(text))


def history(run: Run, scope: Scope, *, most: int = 6) -> list[Message]:
    """The thread's latest earlier messages, oldest first, for a model.

    An answer is blanked unless every document that its run accessed can still be read.
    """
    earlier = Message.objects.filter(thread_id=AnswerData.of(run).thread, created_at__lt=run.created_at)
    messages = list(earlier.order_by("-pk")[:most])[::-1]
    if not messages:
        return []
    runs = [message.run_id for message in messages]
    unreadable = unreadable_seen(scope).filter(Q(run__in=runs) | Q(run__parent__in=runs))
    closed = {run_id for pair in unreadable.values_list("run_id", "run__parent_id") for run_id in pair}
    for message in messages:
        if message.run_id in closed:
            message.answer = ""
    return messages


def conversation(run: Run, scope: Scope, *, most: int = 50) -> list[dict[str, Any]]:
    """The thread before this run, as messages for a model.

    This exposes the run to the earlier answers' documents, so call `inherit_seen` with the same `most`.
    """
    messages = []
    for message in history(run, scope, most=most):
        messages.append({"role": "user", "content": message.request})
        messages.append({"role": "assistant", "content": message.answer or NO_ANSWER})
    return messages


def inherit_seen(run: Run, scope: Scope, *, most: int = 50) -> None:
    """Record, for a locked run, the documents behind the earlier answers that go back to the model."""
    runs = [message.run_id for message in history(run, scope, most=most) if message.answer]
    seen = SeenDocument.objects.filter(Q(run__in=runs) | Q(run__parent__in=runs), document__isnull=False)
    record_seen(run, seen.values_list("document_id", flat=True))


@transaction.atomic
def delete_thread(*, thread: Thread) -> None:
    runs = Run.objects.filter(message__thread=thread)
    for run in runs.filter(state__in=OPEN_STATES):
        stop_run(run)
    runs.delete()
    attachments = thread.attachments
    thread.delete()
    if attachments and (used := [pk for user in attachment_users for pk in user(attachments)]):
        remove_documents(Scope.for_system(attachments).without(used).documents())
    elif attachments:
        remove_collection(attachments)


def delete_threads_of(*, member: Member) -> None:
    for thread in Thread.objects.filter(member=member):
        delete_thread(thread=thread)
