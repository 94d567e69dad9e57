"""The side panels of the knowledge pages: access, moving and replacing."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from knowledge import moves, replacement, sharing
from knowledge.access_lists import access_to, place_name, possible_holders
from knowledge.appointments import appointments_for
from knowledge.failures import problem_of
from knowledge.form_input import go_to, number_in, text_in, uploaded_files
from knowledge.models import Collection, Document, Folder, Role, Shareable
from knowledge.pages.views import CHANGED, folder_url
from knowledge.permissions import has_role
from knowledge.scope import Scope, not_available
from tenants.errors import NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view
from tenants.models import Group, Member

get_or_post = require_http_methods(["GET", "POST"])


def _target(request: MemberRequest, kind: str, pk: int) -> Folder | Document:
    scope = Scope.for_member(request.member).listed()
    return scope.folder_with_id(pk) if kind == "folder" else scope.document(pk)


def chosen_holder(request: MemberRequest) -> Member | Group:
    kind, _dash, number = text_in(request.POST, "holder").partition("-")
    rows: Any = {"member": request.member.tenant.members, "group": Group.objects}.get(kind)
    if not (rows and number.isdecimal() and len(number) < 16):
        raise Refusal(_("Choose a member or a group."))
    holder: Member | Group | None = rows.filter(pk=int(number)).first()
    if holder is None:
        raise not_available(number)
    return holder


def _change_access(request: MemberRequest, target: Shareable) -> None:
    actor, action, role = request.member, text_in(request.POST, "action"), text_in(request.POST, "role")
    sharing.require_role(actor, target, Role.OWNER)
    if action == "grant" and role in Role.values:
        sharing.grant(actor=actor, target=target, holder=chosen_holder(request), role=Role(role))
    elif action == "revoke":
        sharing.revoke(actor=actor, target=target, holder=chosen_holder(request))
    elif action == "restrict" and not isinstance(target, Collection):
        sharing.restrict(actor=actor, target=target)
    elif action == "unrestrict" and not isinstance(target, Collection):
        sharing.unrestrict(actor=actor, target=target)
    else:
        raise Refusal(_("That did not work. Reload the page and try again."))


@get_or_post
@never_cache
@member_view
def access(request: MemberRequest, kind: str, pk: int) -> HttpResponse:
    """The access panel. A root folder means its collection."""
    member, entry = request.member, _target(request, kind, pk)
    target = entry if entry.path else entry.collection
    if request.method == "POST":
        try:
            _change_access(request, target)
        except Refusal as refusal:
            if type(refusal) is not Refusal:
                raise
            # Shown in the panel, which also puts a changed role back.
            return _access_panel(request, target, str(refusal))
        try:
            sharing.require_role(member, target, Role.READER)
        except NotAvailable:
            messages.info(request, _("You have given up your own access."))
            return go_to(request, reverse("knowledge:collections"))
    return _access_panel(request, target)


def _access_panel(request: MemberRequest, target: Shareable, fault: str = "") -> HttpResponse:
    member, found = request.member, access_to(target)
    owns = has_role(member, target, Role.OWNER)
    members, groups = possible_holders(member.tenant_id) if owns else ([], [])
    holding = {grant.holder for grant in found.grants}
    context = {
        "name": target.title if isinstance(target, Collection) else target.name,
        "is_collection": isinstance(target, Collection),
        "own_roles": found.source == target,
        "source": place_name(found.source),
        "access": found,
        "owns": owns,
        "members": [one for one in members if one not in holding],
        "groups": [one for one in groups if one not in holding],
        "roles": Role.choices,
        "appointments": [one for one in appointments_for(member) if one.place == found.source],
        "fault": fault,
    }
    response = render(request, "knowledge/access.html", context)
    if request.method == "POST":
        response.headers["HX-Trigger"] = CHANGED["HX-Trigger"]
    return response


@get_or_post
@never_cache
@member_view
def move(request: MemberRequest, kind: str, pk: int) -> HttpResponse:
    member, target = request.member, _target(request, kind, pk)
    sharing.require_role(member, target, Role.EDITOR)
    parent = moves.parent_of(target)
    if request.method == "GET":
        context = {"target": target, "parent": parent, "folders": moves.destinations(member, target)}
        return render(request, "knowledge/move.html", context)
    into = _target(request, "folder", number_in(request.POST, "into"))
    assert isinstance(into, Folder)
    moves.move(actor=member, target=target, into=into, name=text_in(request.POST, "name"))
    now = f"{target.collection.title}/{target.path}"
    messages.success(request, _("It is now at “%(path)s”.") % {"path": now})
    return go_to(request, folder_url(parent.collection.name, parent.path))


@get_or_post
@never_cache
@member_view
def replace(request: MemberRequest, document_id: int) -> HttpResponse:
    document = Scope.for_member(request.member).document(document_id)
    sharing.require_role(request.member, document, Role.EDITOR)
    if request.method == "GET":
        return render(request, "knowledge/replace.html", {"document": document})
    if len(files := uploaded_files(request)) != 1:
        raise Refusal(_("Choose one file."))
    replacement.replace_file(actor=request.member, document=document, opener=files[0][1])
    if problem := problem_of(document):
        messages.error(request, problem)
    elif document.incoming_id:
        message = _("The new file is being read. If it is readable, it replaces “%(name)s”.")
        messages.info(request, message % {"name": document.name})
    else:
        messages.success(request, _("“%(name)s” has its new file.") % {"name": document.name})
    return go_to(request, folder_url(document.collection.name, document.folder.path))


@require_POST
@member_view
def retry(request: MemberRequest, document_id: int) -> HttpResponse:
    document = Scope.for_member(request.member).document(document_id)
    replacement.read_again(actor=request.member, document=document)
    return HttpResponse(status=204, headers=CHANGED)
