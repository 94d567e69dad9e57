"""Single sign-on views: the redirect to a tenant's identity provider, and the callback."""

import logging
import re
import secrets
from collections.abc import Callable
from typing import Any

from allauth.account.utils import get_next_redirect_url
from allauth.core import ratelimit
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.views import callback
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts.adapters import ASKED_OFFLINE
from accounts.models import SignInProvider
from accounts.provider_network import FAULTS
from accounts.provider_tokens import offline_options
from tenants.errors import Forbidden, NotAvailable, Refusal, Suspended
from tenants.isolation import in_tenant
from tenants.models import Tenant

logger = logging.getLogger(__name__)
# How providers refuse `offline_access` to one client or person. The second is Keycloak's.
_NO_OFFLINE_ACCESS = re.compile("invalid_scope|not_allowed|consent_required")
_CLIENT_REFUSED = re.compile("invalid_client|unauthorized_client")


def _form(request: Any, slug: str, problem: str = "", status: int = 200) -> HttpResponse:
    context = {"slug": slug, "problem": problem, "next": get_next_redirect_url(request) or ""}
    return render(request, "accounts/provider.html", context, status=status)


def _with_provider(request: Any, slug: str, step: Callable[[], HttpResponse]) -> HttpResponse:
    tenant = Tenant.objects.filter(slug=slug.replace("\x00", "")).first()
    try:
        with in_tenant(tenant.pk if tenant else None):
            request.provider = SignInProvider.objects.select_related("tenant").first()
            if request.provider is None:
                raise NotAvailable(_("“%(name)s” has no single sign-on. Check the name.") % {"name": slug})
            if request.provider.tenant.suspended:
                # By the name that was typed, since nobody has signed in yet.
                message = _("The tenant “%(name)s” is suspended. A sysadmin can resume it.")
                raise Suspended(message % {"name": slug})
            return ratelimit.consume_or_429(request, action="provider") or step()
    except Refusal as refusal:
        return _form(request, slug, str(refusal), 404 if isinstance(refusal, NotAvailable) else 403)
    except (OAuth2Error, *FAULTS) as fault:
        logger.warning("The provider of the tenant %s failed: %.300r", slug, fault)
        problem = _("The provider did not answer as expected. Try again, or ask a tenant admin to check it.")
        if _CLIENT_REFUSED.search(str(fault)):
            problem = _(
                "The provider refused the client. A tenant admin should check its secret and how it is sent."
            )
        return _form(request, slug, problem, 502)


def _leave(request: Any, onward: str | None, offline: dict[str, Any]) -> HttpResponse:
    request.session.pop(ASKED_OFFLINE, None)
    if offline:
        request.session[ASKED_OFFLINE] = onward
    provider = get_adapter().get_provider(request, "openid_connect")
    # PKCE does the nonce's job, but some providers insist on one.
    nonce = secrets.token_urlsafe(16)
    options = offline | {"auth_params": {**offline.get("auth_params", {}), "nonce": nonce}}
    address = provider.redirect(request, "login", next_url=onward, data=nonce, **options)["Location"]
    if not address.startswith(("https://", "http://")):
        raise ValueError("The authorization endpoint is no web address.")
    # A page instead of a redirect: the CSP's `form-action` would block ours and the provider's.
    return render(request, "accounts/leaving.html", {"address": address, "name": request.provider.name})


@login_not_required
@never_cache
def start(request: Any) -> HttpResponse:
    if request.method != "POST":
        return _form(request, request.GET.get("tenant", ""))
    slug = request.POST.get("tenant", "").strip()

    def leave() -> HttpResponse:
        return _leave(request, get_next_redirect_url(request), offline_options(request.provider))

    return _with_provider(request, slug, leave)


@login_not_required
@never_cache
@require_GET
def come_back(request: Any, provider_id: str) -> HttpResponse:
    def finish() -> HttpResponse:
        try:
            response: HttpResponse = callback(request, provider_id)
        except (Forbidden, OAuth2Error) as fault:
            refused = _NO_OFFLINE_ACCESS.search(request.GET.get("error") or str(fault))
            if not (refused and ASKED_OFFLINE in request.session):
                raise
            return _leave(request, request.session[ASKED_OFFLINE], {})
        return response

    return _with_provider(request, provider_id, finish)
