"""Sends a message from the page, so that sending the same one twice starts one answer."""

from collections.abc import Sequence
from uuid import UUID, uuid5

from django.db import transaction
from django.utils.translation import gettext as _

from agents.models import Message, Thread
from agents.profiles import usable_profile
from agents.threads import ask
from knowledge.archives import is_archive
from knowledge.contents import digest_of
from knowledge.documents import Opener
from knowledge.scope import Scope
from tenants.errors import Refusal
from tenants.models import Member

Files = Sequence[tuple[str, Opener]]


def _repeats(message: Message, text: str, files: Files) -> bool:
    """The same words with another file, as from a second tab, are a new message."""
    if message.request != text:
        return False
    attached = Scope.for_member(message.thread.member).documents().filter(pk__in=message.attached)
    stored = set(attached.values_list("content__sha256", flat=True))
    # A ZIP file is stored as its members.
    sent = {digest_of(opener()) for path, opener in files if not is_archive(path)}
    has_archive = any(is_archive(path) for path, _opener in files)
    return sent < stored if has_archive else sent == stored


@transaction.atomic
def send_message(*, thread: Thread, text: str, files: Files, after: int, told: bool = True) -> list[Message]:
    """Asks, unless the same message was already sent after the message `after`. Returns all messages since
    then.

    `told` is false if the page was opened while the conversation viewer was off.
    """
    thread.refresh_from_db(from_queryset=Thread.objects.select_for_update(no_key=True))
    text = text.replace("\r\n", "\n").strip()
    newer = list(thread.messages.filter(pk__gt=after).select_related("run"))
    if any(_repeats(message, text, files) for message in newer):
        return newer
    if not told and thread.profile and thread.profile.settings.get("conversation_viewer"):
        message = _(
            "The tenant's admins can now read messages to this profile. Load the page again before you send."
        )
        raise Refusal(message)
    return [*newer, ask(thread=thread, text=text, files=files)]


@transaction.atomic
def send_first_message(
    *, member: Member, profile: str, draft: UUID, text: str, files: Files, told: bool = True
) -> Thread:
    """The same draft always leads to the same thread, and never to another member's."""
    thread, _created = Thread.objects.get_or_create(
        pk=uuid5(draft, str(member.pk)), member=member, defaults={"profile": usable_profile(member, profile)}
    )
    send_message(thread=thread, text=text, files=files, after=0, told=told)
    return thread
