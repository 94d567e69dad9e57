"""A member's list of threads: searching it, and renaming its entries."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from agents.answer_basis import lost_citations
from agents.models import Message, Thread
from knowledge.scope import Scope
from tenants.errors import Refusal
from tenants.models import Member
from tenants.storable import one_line

PAGE = 40
LONGEST_TITLE = 200


@dataclass(frozen=True)
class ThreadList:
    threads: list[Thread]
    words: str
    # Where the next page starts, if there is one.
    more: int | None


def matching_threads(member: Member, words: str) -> QuerySet[Thread]:
    """Latest first. Each word must occur in the title, a request or an answer's text."""
    threads = Thread.objects.filter(member=member).order_by("-changed_at", "pk")
    shown = ~Exists(lost_citations(Scope.for_member(member)).filter(message=OuterRef("pk")))
    for word in words.split()[:10]:
        holding = Message.objects.filter(Q(request__icontains=word) | Q(shown, answer__icontains=word))
        threads = threads.filter(Q(title__icontains=word) | Exists(holding.filter(thread=OuterRef("pk"))))
    return threads


def list_threads(member: Member, words: str = "", start: int = 0) -> ThreadList:
    found = list(matching_threads(member, words)[start : start + PAGE + 1])
    return ThreadList(found[:PAGE], words, start + PAGE if len(found) > PAGE else None)


def rename_thread(*, thread: Thread, title: str) -> None:
    title = one_line(title)
    if not 0 < len(title) <= LONGEST_TITLE:
        raise Refusal(_("A thread needs a title of at most %(limit)s characters.") % {"limit": LONGEST_TITLE})
    thread.title = title
    thread.save(update_fields=["title"])
