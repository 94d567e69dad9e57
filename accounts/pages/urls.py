"""The routes under /accounts/: ours, and those of allauth that are in use."""

from collections.abc import Iterable, Iterator
from functools import wraps
from typing import Any

from allauth.account import urls as account_urls
from allauth.mfa import urls as second_factor_urls
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, URLResolver, include, path
from django.utils.translation import gettext as _
from django.views.generic import RedirectView

from accounts.mail import can_mail
from accounts.pages import account, invitation, provider
from tenants.signin import sign_in_by_link

# No route changes an email address, because invitations and grants rely on it.
LEFT_OUT = {"account_email", "account_confirm_email", "account_email_verification_sent"}
FOR_CONFINED = {"account_login", "account_logout"}


def _guard(name: str | None, view: Any) -> Any:
    @wraps(view)
    def guarded(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.confined and name not in FOR_CONFINED:
            message = _("A single sign-on cannot change the account. Sign in with your password for that.")
            return render(request, "tenants/refusal.html", {"message": message}, status=403)
        if name == "account_reset_password" and not can_mail():
            return render(request, "accounts/no_mail.html")
        response: HttpResponse = view(request, *args, **kwargs)
        return response

    return guarded


def _guarded(patterns: Iterable[Any]) -> Iterator[URLPattern | URLResolver]:
    for found in patterns:
        if isinstance(found, URLResolver):
            yield URLResolver(found.pattern, list(_guarded(found.url_patterns)))
        elif found.name not in LEFT_OUT:
            yield URLPattern(found.pattern, _guard(found.name, found.callback), name=found.name)


ours = [
    path("", account.account, name="account"),
    path("keys/", account.create_key, name="add_key"),
    path("keys/<int:key_id>/revoke/", account.revoke, name="revoke_key"),
    path("apps/<int:key_id>/disconnect/", account.disconnect_app, name="disconnect"),
    path("tenant/", account.switch_tenant, name="switch_tenant"),
    path("invitation/<slug:secret>/", invitation.invitation_page, name="invitation"),
    path("sso/", provider.start, name="provider"),
]
urlpatterns = [
    path("", include((ours, "accounts"))),
    path("link/<int:user_id>/<token>/", sign_in_by_link, name="sign_in_by_link"),
    # allauth looks these two up by name.
    path("sso/<slug:provider_id>/callback/", provider.come_back, name="openid_connect_callback"),
    path("email/", RedirectView.as_view(pattern_name="accounts:account"), name="account_email"),
    path("2fa/", include(list(_guarded(second_factor_urls.urlpatterns)))),
    *_guarded(account_urls.urlpatterns),
]
