"""The page on which a collection's owner sets up its source and sees how the syncs go."""

from datetime import date
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from knowledge.form_input import text_in
from knowledge.models import Collection, Role
from knowledge.scope import Scope
from knowledge.sharing import require_listed, require_role
from knowledge.source_lock import has_sharepoint
from knowledge.sources import connections
from knowledge.sources.mail.servers import mail_servers
from knowledge.sources.models import Source
from knowledge.sources.restrictions import decide
from knowledge.sources.roots import roots_for
from knowledge.sources.status import status_of
from tenants.errors import Refusal
from tenants.middleware import MemberRequest, member_view

_FIELDS = ("kind", "location", "library", "directory_id", "client_id", "user", "folder")


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise Refusal(_("Give the first day like 2026-01-31, or leave it empty.")) from None


def _act(request: MemberRequest, collection: Collection) -> None:
    action, typed = text_in(request.POST, "action"), text_in(request.POST, "interval_minutes")
    target: dict[str, Any] = {"actor": request.member, "collection": collection}
    given: dict[str, Any] = {
        "interval_minutes": int(typed) if typed.isdecimal() and len(typed) < 10 else -1,
        "credential": text_in(request.POST, "credential"),
    }
    if action == "follow":
        given |= {name: text_in(request.POST, name) for name in _FIELDS}
        connections.follow(**target, **given, since=_day(text_in(request.POST, "since")))
    elif action == "change":
        connections.change_source(**target, **given)
    elif action in ("sync", "full", "allow_empty"):
        connections.sync_now(**target, full=action == "full", allow_empty=action == "allow_empty")
    elif action == "unfollow":
        connections.unfollow(**target)
    else:
        raise Refusal(_("That did not work. Reload the page and try again."))


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters("credential")
@never_cache
@member_view
def source_page(request: MemberRequest, name: str) -> HttpResponse:
    member, fault = request.member, ""
    collection = Scope.for_member(member).collection(name)
    require_role(member, collection, Role.OWNER)
    require_listed(collection)
    if request.method == "POST":
        try:
            _act(request, collection)
        except Refusal as refusal:
            fault = str(refusal)
        else:
            return redirect(request.path)
    source = Source.objects.filter(collection=collection).first()
    context = {
        "collection": collection,
        "source": source,
        "status": source and status_of(member, source),
        "fault": fault,
        "typed": {field: text_in(request.POST, field) for field in (*_FIELDS, "since")},
        "is_empty": connections.is_empty(collection),
        "roots": roots_for(member),
        "mail_servers": mail_servers(),
        "has_graph": has_sharepoint(),
        "minutes": source.interval_minutes if source else connections.USUAL_MINUTES,
        "most_minutes": connections.MOST_MINUTES,
    }
    template = "sources/status.html" if source and "HX-Request" in request.headers else "sources/source.html"
    return render(request, template, context, status=400 if fault else 200)


@require_POST
@member_view
def decide_restrictions(request: MemberRequest, name: str) -> HttpResponse:
    collection = Scope.for_member(request.member).listed_collection(name)
    ticked = [int(pk) for pk in request.POST.getlist("document") if pk.isdecimal() and len(pk) < 19]
    if not ticked:
        messages.warning(request, _("Tick at least one file."))
    restricted = request.POST.get("action") != "lift"
    decide(actor=request.member, collection=collection, documents=ticked, restricted=restricted)
    return redirect("knowledge:folder", name)
