"""A person's own page with their keys and connectors, and the change of tenant."""

from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.connectors import disconnect, own_connectors
from accounts.keys import add_key, own_keys, revoke_key
from tenants.audit import audit
from tenants.errors import Refusal, no_such_entry
from tenants.isolation import in_tenant
from tenants.middleware import member_view


@never_cache
def account(request: Any) -> HttpResponse:
    context = {
        "keys": own_keys(request.member) if request.member else [],
        "connectors": own_connectors(request.member) if request.member else [],
        "address": settings.PUBLIC_URL,
        "second_factor": is_mfa_enabled(request.user),
    }
    return render(request, "accounts/account.html", context)


@never_cache
@require_POST
@member_view
def create_key(request: Any) -> HttpResponse:
    """Returns an htmx fragment, so that reloading or going back cannot show the key again."""
    try:
        days = int(request.POST["days"]) if request.POST.get("days") else None
    except ValueError:
        raise Refusal(_("Enter a whole number.")) from None
    member = request.member
    _key, secret = add_key(actor=member, member=member, name=request.POST.get("name", ""), days=days)
    return render(request, "accounts/keys.html", {"keys": own_keys(member), "secret": secret})


@require_POST
@member_view
def revoke(request: Any, key_id: int) -> HttpResponse:
    revoke_key(actor=request.member, key_id=key_id)
    return render(request, "accounts/keys.html", {"keys": own_keys(request.member)})


@require_POST
@member_view
def disconnect_app(request: Any, key_id: int) -> HttpResponse:
    disconnect(actor=request.member, key_id=key_id)
    return render(request, "accounts/connectors.html", {"keys": own_connectors(request.member)})


@require_POST
def switch_tenant(request: Any) -> HttpResponse:
    """It needs no current tenant, since that one may demand a second factor."""
    slug = request.POST.get("tenant", "")
    member = next((member for member in request.members if member.tenant.slug == slug), None)
    if member is None:
        return render(request, "tenants/refusal.html", {"message": str(no_such_entry())}, status=404)
    if member != request.member:
        with in_tenant(member.tenant_id):
            audit(member, "account.signed_in")
    request.session["tenant"] = member.tenant_id
    messages.success(request, _("You are now in “%(tenant)s”.") % {"tenant": member.tenant.name})
    return redirect("/")
