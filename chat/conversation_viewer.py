"""Which threads and turns a tenant admin may open. Opening one is audited."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Max, QuerySet
from django.utils.translation import gettext as _

from agents.models import Message, Thread
from agents.threads import is_disclosed
from knowledge.provenance import blocking_documents
from knowledge.scope import Scope, not_available
from tenants.audit import audit
from tenants.models import Member
from tenants.roles import require_admin


@dataclass(frozen=True)
class Conversation:
    thread: Thread
    messages: list[Message]
    # How many turns are hidden: asked without the disclosure, or based on an unreadable document.
    undisclosed: int
    closed: int


def disclosure() -> str:
    return _(
        "The tenant's admins can read your messages to this profile and its answers, "
        "if they may read the documents used."
    )


def viewable_threads(actor: Member) -> QuerySet[Thread]:
    """Of profiles that have the viewer on now, and with a message that was sent while it was on."""
    require_admin(actor)
    threads = Thread.objects.filter(
        profile__settings__conversation_viewer=True,
        messages__run__input__settings__conversation_viewer=True,
    )
    counted = threads.annotate(turns=Count("messages"), last=Max("messages__created_at"))
    return counted.select_related("profile", "member__user").order_by("-last", "pk")


def _is_readable(message: Message, scope: Scope) -> bool:
    attached = scope.documents().filter(pk__in=message.attached).count()
    barred = blocking_documents(scope).filter(
        run__in=[message.run_id, *message.run.children.values_list("pk", flat=True)]
    )
    return attached == len(set(message.attached)) and not barred.exists()


def open_conversation(*, actor: Member, thread_id: UUID) -> Conversation:
    """A hidden turn also hides all later ones, since they may repeat its text."""
    thread = viewable_threads(actor).filter(pk=thread_id).first()
    if thread is None:
        raise not_available(thread_id)
    scope = Scope.for_member(actor)
    messages = list(thread.messages.select_related("run", "thread"))
    readable = next((at for at, one in enumerate(messages) if not _is_readable(one, scope)), len(messages))
    disclosed = [one for one in messages if is_disclosed(one.run)]
    # A running answer may still access more documents.
    shown = [one for one in messages[:readable] if one in disclosed and one.run.ended]
    audit(
        actor,
        "conversation.viewed",
        thread=str(thread.pk),
        member=thread.member.user.email,
        profile=thread.profile.slug if thread.profile else "",
        turns=len(shown),
    )
    closed = sum(one in disclosed for one in messages[readable:])
    return Conversation(thread, shown, len(messages) - len(disclosed), closed)
