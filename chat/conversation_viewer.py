"""Which threads and turns a tenant admin may open. Opening one is audited."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from agents.models import Message, Thread
from chat.models import Rating
from knowledge.provenance import blocking_documents
from knowledge.scope import Scope, not_available
from tenants.audit import audit
from tenants.models import Member
from tenants.roles import require_admin


@dataclass(frozen=True)
class Conversation:
    thread: Thread
    messages: list[Message]
    # How many turns are hidden: neither disclosed nor handed in, or based on an unreadable document.
    undisclosed: int
    closed: int


def disclosure() -> str:
    return _(
        "The tenant's admins can read your messages to this profile and its answers, "
        "if they may read the documents used."
    )


def _disclosed_messages() -> QuerySet[Message]:
    """Those sent while the viewer was on, if it still is, and those up to an answer that is handed in."""
    viewer_on = Q(
        thread__profile__settings__conversation_viewer=True, run__input__settings__conversation_viewer=True
    )
    later = Rating.objects.filter(message__thread=OuterRef("thread"), message__gte=OuterRef("pk"))
    return Message.objects.filter(viewer_on | Exists(later.filter(handed_in=True)))


def viewable_threads(actor: Member) -> QuerySet[Thread]:
    """Their counts and times are those of the disclosed messages alone."""
    require_admin(actor)
    counted = Thread.objects.filter(messages__in=_disclosed_messages()).annotate(
        turns=Count("messages"),
        last=Max("messages__created_at"),
        handed_in=Exists(Rating.objects.filter(message__thread=OuterRef("pk"), handed_in=True)),
    )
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
    disclosed = set(_disclosed_messages().filter(thread=thread)) & set(messages)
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
