"""The chat's pages, and the requests that their scripts send."""

from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents import resumption
from agents.blueprints import blueprints
from agents.models import Profile, Thread
from agents.profiles import collection_ids, usable_profile, usable_profiles, withdrawn_profiles
from agents.scopes import profile_scope
from agents.threads import LONGEST_REQUEST, delete_thread, own_message, own_thread
from agents.universal.searches import searches_of
from chat import ratings
from chat.answers import all_steps, turns_of
from chat.submission import send_first_message, send_message
from chat.thread_list import list_threads, rename_thread
from jobs.runs import stop_run
from knowledge.form_input import go_to, number_in, text_in, uploaded_files
from knowledge.scope import Scope
from knowledge.search.models import CollectionIndex
from parsing.formats.registry import MAX_BYTES
from providers.choice import has_model
from providers.types import Task
from tenants.errors import NotAvailable
from tenants.middleware import MemberRequest, member_view
from tenants.models import Member

# Each answer may hold a table of hundreds of rows, so older ones are shown on request.
LATEST_TURNS = 8


def _composer(member: Member, profile: Profile) -> dict[str, Any]:
    return {
        "profile": profile,
        "collections": profile_scope(member, profile).collections().order_by("title"),
        "longest_request": LONGEST_REQUEST,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "most_bytes": MAX_BYTES,
    }


@require_safe
@never_cache
@member_view
def home(request: MemberRequest) -> HttpResponse:
    member = request.member
    thread_list = list_threads(member)
    profiles = [profile for profile in usable_profiles(member) if profile.blueprint in blueprints]
    last_used = thread_list.threads[0].profile_id if thread_list.threads else None
    # If usable profiles exist, mention a withdrawn one only if it would have been preselected.
    withdrawn = [
        (one.name, blueprints[one.blueprint].title)
        for one in withdrawn_profiles(member)
        if not profiles or one.pk == last_used or one.slug == request.GET.get("profile")
    ]
    context: dict[str, Any] = {"thread_list": thread_list, "profiles": profiles, "withdrawn": withdrawn}
    if profiles:
        model_is_set = any(has_model(task) for task in Task)

        named = Scope.for_member(member).collections().filter(name=text_in(request.GET, "collection")).first()

        def preference(one: Profile) -> tuple[bool, ...]:
            blueprint = blueprints[one.blueprint]
            asked_for = one.slug == request.GET.get("profile")
            includes_it = named is not None and collection_ids(one).filter(pk=named.pk).exists()
            can_answer = model_is_set or bool(blueprint.without_model)
            return asked_for, includes_it, one.pk == last_used, can_answer, blueprint.shown_first

        profile = max(profiles, key=preference)
        chosen = blueprints[profile.blueprint].settings.model_validate(profile.settings)
        indexes = CollectionIndex.objects.filter(collection__in=collection_ids(profile))
        embeds_elsewhere = indexes.exclude(endpoint=None, filled_by=None).exists()
        context |= _composer(member, profile) | {
            "blueprint": blueprints[profile.blueprint],
            "documents": profile_scope(member, profile).documents().count(),
            "has_model": model_is_set or chosen.sends_text_out or embeds_elsewhere,
            "reads_attachments": chosen.expects_files,
            "draft": uuid4(),
            "text": text_in(request.GET, "text"),
        }
    return render(request, "chat/home.html", context)


def _way_to_go_on(member: Member, thread: Thread) -> dict[str, Any]:
    if thread.profile is None:
        return {"closed": _("The profile of this thread was deleted. Start a new thread.")}
    try:
        return _composer(member, usable_profile(member, thread.profile.slug))
    except NotAvailable as refusal:
        return {"closed": str(refusal)}


@require_safe
@never_cache
@member_view
def thread_page(request: MemberRequest, thread_id: UUID) -> HttpResponse:
    member = request.member
    thread = own_thread(member, thread_id)
    messages = thread.messages.select_related("run")
    earlier = 0 if "all" in request.GET else max(0, messages.count() - LATEST_TURNS)
    context = {
        "thread": thread,
        "thread_list": list_threads(member),
        "turns": turns_of(list(messages[earlier:]), Scope.for_member(member)),
        "earlier": earlier,
    }
    return render(request, "chat/thread.html", context | _way_to_go_on(member, thread))


@require_safe
@member_view
def search(request: MemberRequest) -> HttpResponse:
    start = number_in(request.GET, "start")
    found = list_threads(request.member, text_in(request.GET, "q"), start)
    return render(request, "chat/thread_list.html", {"thread_list": found})


@require_POST
@member_view
def start(request: MemberRequest, draft: UUID) -> HttpResponse:
    thread = send_first_message(
        member=request.member,
        profile=text_in(request.POST, "profile"),
        draft=draft,
        text=text_in(request.POST, "text"),
        files=uploaded_files(request),
        told="undisclosed" not in request.POST,
    )
    return JsonResponse({"url": reverse("chat:thread", args=[thread.pk])})


@require_POST
@member_view
def send(request: MemberRequest, thread_id: UUID) -> HttpResponse:
    messages = send_message(
        thread=own_thread(request.member, thread_id),
        text=text_in(request.POST, "text"),
        files=uploaded_files(request),
        told="undisclosed" not in request.POST,
        after=number_in(request.POST, "after"),
    )
    turns = turns_of(messages, Scope.for_member(request.member))
    return JsonResponse({"html": render_to_string("chat/turns.html", {"turns": turns})})


@require_POST
@member_view
def rename(request: MemberRequest, thread_id: UUID) -> HttpResponse:
    rename_thread(thread=own_thread(request.member, thread_id), title=text_in(request.POST, "title"))
    return go_to(request, reverse("chat:thread", args=[thread_id]))


@require_POST
@member_view
def delete(request: MemberRequest, thread_id: UUID) -> HttpResponse:
    delete_thread(thread=own_thread(request.member, thread_id))
    return go_to(request, reverse("chat:home"))


@require_POST
@member_view
def stop(request: MemberRequest, run_id: UUID) -> HttpResponse:
    stop_run(own_message(request.member, run_id).run)
    return JsonResponse({})


@require_POST
@member_view
def resume(request: MemberRequest, run_id: UUID) -> HttpResponse:
    message = resumption.resume(member=request.member, run_id=run_id)
    return go_to(request, reverse("chat:thread", args=[message.thread_id]))


@require_POST
@member_view
def rate(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """Takes a thumb alone, no thumb to remove the rating, or the whole form."""
    member, fields = request.member, request.POST
    message, thumb, rating = own_message(member, run_id), text_in(fields, "thumb"), None
    if "comment" in fields:
        comment, handed_in = text_in(fields, "comment"), "handed_in" in fields
        rating = ratings.rate(
            actor=member, message=message, thumb=thumb, comment=comment, handed_in=handed_in
        )
    elif thumb:
        rating = ratings.rate(actor=member, message=message, thumb=thumb)
    else:
        ratings.remove_rating(actor=member, message=message)
    context = {"message": message, "rating": rating, "asks_why": "comment" not in fields}
    return render(request, "chat/actions.html", context)


@require_safe
@never_cache
@member_view
def steps(request: MemberRequest, run_id: UUID) -> HttpResponse:
    lines = all_steps(own_message(request.member, run_id).run, Scope.for_member(request.member))
    return render(request, "chat/steps.html", {"lines": lines})


@require_safe
@never_cache
@member_view
def searches(request: MemberRequest, run_id: UUID) -> HttpResponse:
    found = searches_of(own_message(request.member, run_id).run, Scope.for_member(request.member))
    return render(request, "universal/searches.html", {"searches": found})
