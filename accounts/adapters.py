"""allauth adapters: no sign-up, sessions restricted to one tenant, mail, and tenants' identity providers."""

import contextlib
from datetime import timedelta
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import ResetPasswordForm
from allauth.account.utils import perform_login
from allauth.core import context, ratelimit
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.key_leases import note_sign_in
from accounts.mail import mail
from accounts.models import Identity
from accounts.provider import member_for, omitted_groups
from accounts.provider_network import DISCOVERY, session_for
from accounts.second_factor import names_second_factor
from providers.keys import decrypt_key, encrypt_key
from providers.types import Refused
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.middleware import ONLY_TENANT
from tenants.models import User
from tenants.second_factor import CHECKED_BY_PROVIDER

# The longest that a session continues after the provider has blocked the user.
PROVIDER_SESSION = timedelta(hours=12)
# Session key, set during a sign-in that requests a refresh token. It holds the URL to return to.
ASKED_OFFLINE = "asked_offline"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def authenticate(self, request: HttpRequest, **credentials: Any) -> Any:
        """Accounts can share an address, so signing in to one must not reset the limit on guesses."""
        email = str(credentials.get("email") or "").lower()
        shared = User.objects.filter(email=email).count() > 1
        if shared and not ratelimit.consume(request, action="shared_address", key=email):
            raise self.validation_error("too_many_login_attempts")
        return super().authenticate(request, **credentials)

    def post_login(self, request: HttpRequest, user: User, *, signal_kwargs: Any, **kwargs: Any) -> Any:
        """Runs after the second factor, with what the first step has noted."""
        request.session.pop(ONLY_TENANT, None)
        request.session.pop(CHECKED_BY_PROVIDER, None)
        if tenant_id := (signal_kwargs or {}).get(ONLY_TENANT):
            request.session[ONLY_TENANT] = tenant_id
            request.session[CHECKED_BY_PROVIDER] = signal_kwargs.get(CHECKED_BY_PROVIDER)
            request.session.set_expiry(PROVIDER_SESSION)
        return super().post_login(request, user, signal_kwargs=signal_kwargs, **kwargs)

    def get_login_redirect_url(self, request: Any) -> str:
        if request.user.is_superuser and not request.user.memberships.exists():
            return reverse("platform:index")
        return str(super().get_login_redirect_url(request))

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        """allauth would show the form for changing it again."""
        return self.get_login_redirect_url(request)

    def get_reset_password_from_key_url(self, key: str) -> str:
        return settings.PUBLIC_URL + reverse("account_reset_password_from_key", args=key.split("-", 1))

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        tenants = ", ".join(user.memberships.values_list("tenant__name", flat=True))
        text = _("With this link you can choose a new password. If you did not ask for it, ignore this mail.")
        subject = _("Your password for Auslese") + (f" ({tenants})" if tenants else "")
        # The failure is in the log. On the page it would tell that the account exists.
        with contextlib.suppress(Refusal):
            mail(to=user.email, subject=subject, text=f"{text}\n\n{context['password_reset_url']}\n")


class ResetForm(ResetPasswordForm):
    users: list[User]

    def clean_email(self) -> str:
        """Single sign-on accounts get no password: it would still work after the provider blocks them."""
        email: str = super().clean_email()
        self.users = [user for user in self.users if user.verified or user.has_usable_password()]
        return email


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return encrypt_key(text, "otpauth://totp")

    def decrypt(self, encrypted_text: str) -> str:
        return decrypt_key(encrypted_text, "otpauth://totp")


class ProviderAdapter(DefaultSocialAccountAdapter):
    """Runs OpenID Connect against `request.provider`, without allauth's app and account tables."""

    def list_apps(self, request: Any, provider: Any = None, client_id: Any = None) -> list[SocialApp]:
        chosen = getattr(request, "provider", None)
        if chosen is None:
            return []
        try:
            secret = decrypt_key(chosen.encrypted_secret, chosen.issuer)
        except Refused:
            raise Refusal(_("Enter the client secret. A new issuer needs it again.")) from None
        app = SocialApp(provider="openid_connect", provider_id=chosen.tenant.slug, name=chosen.name)
        app.client_id, app.secret = chosen.client_id, secret
        app.settings = {"server_url": chosen.issuer + DISCOVERY, "oauth_pkce_enabled": True}
        if chosen.secret_in_header:
            app.settings["token_auth_method"] = "client_secret_basic"
        return [app]

    def get_requests_session(self) -> Any:
        return session_for(context.request.provider.tenant_id)

    def on_authentication_error(self, request: Any, provider: Any, *args: Any, **details: Any) -> None:
        """Also called if the user denies consent, or if the callback's state is not from this browser."""
        raise details.get("exception") or Forbidden(
            _("The sign-in was cancelled or took too long. Try again.")
        )

    def pre_social_login(self, request: Any, sociallogin: Any) -> None:
        """Bypasses allauth's own account matching, which ignores tenants."""
        data, provider = sociallogin.account.extra_data, request.provider
        token, profile = data["id_token"], data.get("userinfo", {})
        if token["iss"].rstrip("/") != provider.issuer or profile.get("sub", token["sub"]) != token["sub"]:
            raise ValueError("The token is from another issuer, or about another person.")
        if token.get("nonce") not in (None, sociallogin.state.get("data")):
            raise ValueError("The token belongs to another sign-in.")
        claims, tokens = {**token, **profile}, sociallogin.token
        groups = omitted_groups(provider, claims, tokens.token)
        member = member_for(provider=provider, claims=claims | (groups or {}))
        # An unrequested refresh token may expire with the session, which would look like a block.
        note_sign_in(provider, member, tokens.token_secret if ASKED_OFFLINE in request.session else "")
        logout(request)
        if groups is None:
            audit(member, "provider.groups_unknown")
            text = _(
                "The provider did not send your groups, as you have too many, and they could not be fetched. "
                "You lack their rights for now. Ask a tenant admin."
            )
            messages.warning(request, text)
        request.session["tenant"] = member.tenant_id
        showed = names_second_factor(token)
        Identity.objects.filter(member=member).update(showed_second_factor=showed)
        noted = {ONLY_TENANT: member.tenant_id, CHECKED_BY_PROVIDER: showed or provider.checks_second_factor}
        onward = sociallogin.state.get("next")
        raise ImmediateHttpResponse(
            perform_login(request, member.user, redirect_url=onward, signal_kwargs=noted)
        )
