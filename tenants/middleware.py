"""Enters the signed-in member's tenant for the length of a request."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member, User

# In the session: the one tenant that a sign-in through its provider is good for.
ONLY_TENANT = "only_tenant"


class MemberRequest(HttpRequest):
    member: Member
    # Signed in by a key or a tenant's provider: good for this tenant alone, and not for the account itself.
    confined: bool


def session_members(user: User | AnonymousUser, session: SessionBase) -> list[Member]:
    """The memberships that this session may use, oldest first."""
    if not user.is_authenticated:
        return []
    members = Member.objects.active().filter(user=user).select_related("user", "tenant").order_by("pk")
    return list(members.filter(tenant=session[ONLY_TENANT]) if ONLY_TENANT in session else members)


def session_member(user: User | AnonymousUser, session: SessionBase) -> Member | None:
    """The membership that this session has chosen, else the user's oldest."""
    return _chosen(session_members(user, session), session)


def _chosen(members: list[Member], session: SessionBase) -> Member | None:
    chosen = [member for member in members if member.tenant_id == session.get("tenant")]
    return next(iter(chosen or members), None)


def enter_members_tenant(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """A streamed response is sent after this has ended, and must enter the tenant itself."""

    def middleware(request: Any) -> HttpResponse:
        request.members = session_members(request.user, request.session)
        if ONLY_TENANT in request.session and not request.members:
            logout(request)
        request.member = _chosen(request.members, request.session)
        request.confined = ONLY_TENANT in request.session
        with in_tenant(request.member.tenant_id if request.member else None):
            return get_response(request)

    return middleware


def member_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """For pages inside a tenant. A refusal that the view lets pass becomes a page with its message."""

    @wraps(view)
    def guarded(request: MemberRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.member is None:
            return render(request, "tenants/no_tenant.html", status=403)
        try:
            return view(request, *args, **kwargs)
        except Refusal as refusal:
            return render(request, "tenants/refusal.html", {"message": str(refusal)}, status=refusal.status)

    return guarded
