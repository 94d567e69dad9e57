"""Runs each request in a tenant: the one that the request names, else the session's."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import escape_leading_slashes
from django.utils.translation import gettext as _

from tenants import page_tenant
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member, Tenant, User
from tenants.second_factor import authenticator_of, may_enter

# Session key: the tenant that a single sign-on session is restricted to.
ONLY_TENANT = "only_tenant"
# Session key: the other tenants whose audit logs have recorded this sign-in.
ENTERED = "entered_tenants"


class MemberRequest(HttpRequest):
    member: Member
    # Signed in by API key or single sign-on: valid only for this tenant, and not for account settings.
    confined: bool
    # In place of `member`, while the session lacks the second factor that the tenant demands.
    barred: Member | None


def session_members(user: User | AnonymousUser, session: SessionBase) -> list[Member]:
    """The memberships that this session may use, oldest first."""
    if not user.is_authenticated:
        return []
    members = Member.objects.active().filter(user=user).select_related("user", "tenant").order_by("pk")
    return list(members.filter(tenant=session[ONLY_TENANT]) if ONLY_TENANT in session else members)


def session_member(
    user: User | AnonymousUser, session: SessionBase, named: int | None = None
) -> Member | None:
    """The chosen membership, if the session may enter its tenant."""
    member = chosen_member(session_members(user, session), session, named)
    return member if member and may_enter(member, session) else None


def chosen_member(members: list[Member], session: SessionBase, named: int | None = None) -> Member | None:
    """The membership in the named tenant. With none named, the session's choice, else the user's oldest."""
    by_tenant = {member.tenant_id: member for member in members}
    if named is not None:
        return by_tenant.get(named)
    return by_tenant.get(session.get("tenant", 0)) or next(iter(members), None)


def enter_members_tenant(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """A streamed response is sent after this has ended, and must enter the tenant itself."""

    def middleware(request: Any) -> HttpResponse:
        request.members = session_members(request.user, request.session)
        if ONLY_TENANT in request.session and not request.members:
            logout(request)
        request.confined = ONLY_TENANT in request.session
        request.member = request.barred = request.named_tenant = None
        if request.user.is_authenticated:
            return _respond_in_tenant(request, get_response)
        with in_tenant(None):
            return get_response(request)

    return middleware


def _respond_in_tenant(request: Any, get_response: Callable[[HttpRequest], HttpResponse]) -> HttpResponse:
    usual, choice = chosen_member(request.members, request.session), request.session.get("tenant")
    usual_id = usual.tenant_id if usual else None
    request.named_tenant = page_tenant.take_named_tenant(request)
    if request.named_tenant is None and (linked := page_tenant.linked_tenant(request)) not in (
        None,
        usual_id,
    ):
        if "text/html" in request.headers.get("Accept", ""):
            # Put the tenant in the URL: images use the referrer and may load before the page's script.
            return redirect(
                page_tenant.address_in(linked or 0, escape_leading_slashes(request.get_full_path()))
            )
        request.named_tenant = linked
    member = chosen_member(request.members, request.session, request.named_tenant)
    if member and not may_enter(member, request.session):
        request.barred, member = member, None
    request.member = member
    tenant_id = member.tenant_id if member else None
    with in_tenant(tenant_id):
        if member and member != usual and _note_entry(request.session, member):
            audit(member, "account.signed_in")
        response = get_response(request)
    if request.session.get("tenant") != choice:
        if usual and request.user.is_authenticated:
            _note_entry(request.session, usual)
        tenant_id = usual_id = request.session.get("tenant")
    if tenant_id and tenant_id != (page_tenant.referring_tenant(request) or usual_id):
        page_tenant.add_tenant_to_redirect(tenant_id, response)
    return response


def _note_entry(session: SessionBase, member: Member) -> bool:
    """Whether this session is in the member's tenant for the first time."""
    entered = session.get(ENTERED, [])
    if is_new := member.tenant_id not in entered:
        session[ENTERED] = [*entered, member.tenant_id]
    return is_new


def other_tenants(request: Any) -> list[tuple[Tenant, str]]:
    """Each other tenant of the session, with this page's address in it."""
    others = (member.tenant for member in request.members if member not in (request.member, request.barred))
    here = escape_leading_slashes(request.get_full_path())
    return [(tenant, page_tenant.address_in(tenant.pk, here)) for tenant in others]


def second_factor_message(member: Member) -> str:
    return _("“%(tenant)s” demands a second factor, such as a code from an app.") % {
        "tenant": member.tenant.name
    }


def refuse_without_tenant(request: Any) -> HttpResponse:
    if request.barred:
        context = {
            "message": second_factor_message(request.barred),
            "has_app": authenticator_of(request.user.pk),
            "onward": page_tenant.address_in(
                request.barred.tenant_id, request.get_full_path() if request.method == "GET" else "/"
            ),
            "other_tenants": other_tenants(request) if request.method == "GET" else [],
        }
        return render(request, "tenants/second_factor.html", context, status=403)
    if request.named_tenant is None:
        return render(request, "tenants/no_tenant.html", status=403)
    former = request.user.memberships.filter(tenant=request.named_tenant).first()
    message = (former and former.tenant.closure) or _(
        "This page belongs to a tenant that you cannot enter with this sign-in. Ask its admin for access."
    )
    return render(request, "tenants/refusal.html", {"message": message}, status=403)


def member_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Decorates a view that needs a member. An uncaught `Refusal` is rendered as an error page."""

    @wraps(view)
    def guarded(request: MemberRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.member is None:
            return refuse_without_tenant(request)
        try:
            return view(request, *args, **kwargs)
        except Refusal as refusal:
            return render(request, "tenants/refusal.html", {"message": str(refusal)}, status=refusal.status)

    return guarded
