"""The tenant admin's pages of ratings and of the conversation viewer."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy

from agents.models import Profile
from chat.answers import turns_of
from chat.conversation_viewer import open_conversation, viewable_threads
from chat.models import Rating
from chat.ratings import ratings_by_profile
from knowledge.scope import Scope
from tenants.adminsite.lists import page_of
from tenants.adminsite.sites import SidebarLink, tenant_site

CONVERSATIONS = SidebarLink(
    "reports",
    gettext_lazy("Conversations"),
    "forum",
    gettext_lazy("Threads that were handed in, or whose profile has the conversation viewer on."),
    50,
)
RATINGS = SidebarLink(
    "reports",
    gettext_lazy("Ratings"),
    "thumbs_up_down",
    gettext_lazy("The thumbs that each profile's answers got."),
    45,
)


@tenant_site.page("ratings/", "ratings", RATINGS)
def ratings_page(request: Any) -> HttpResponse:
    profiles = ratings_by_profile(request.member)
    return tenant_site.render(request, "conversations/ratings.html", RATINGS.title, profiles=profiles)


@tenant_site.page("conversations/", "conversations", CONVERSATIONS)
def conversations_page(request: Any) -> HttpResponse:
    threads, chosen = viewable_threads(request.member), request.GET.get("profile", "")
    handed_in = Q(pk__in=Rating.objects.filter(handed_in=True).values("message__thread__profile"))
    profiles = Profile.objects.filter(Q(settings__conversation_viewer=True) | handed_in).order_by("name")
    if profile := next((one for one in profiles if one.slug == chosen), None):
        threads = threads.filter(profile=profile)
    context = {"page": page_of(request, threads), "profiles": profiles, "chosen": profile}
    return tenant_site.render(request, "conversations/list.html", CONVERSATIONS.title, **context)


@tenant_site.page("conversations/<uuid:thread_id>/", "conversation")
def conversation_page(request: Any, thread_id: UUID) -> HttpResponse:
    """Uses the chat's layout, which has the side panel and the styles for every kind of answer."""
    conversation = open_conversation(actor=request.member, thread_id=thread_id)
    turns = turns_of(conversation.messages, Scope.for_member(request.member))
    return render(request, "conversations/thread.html", {"conversation": conversation, "turns": turns})
