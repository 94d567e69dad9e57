"""Signing in once by a link that the operator hands out. A second factor is still asked for."""

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from tenants.models import User


class LinkTokens(PasswordResetTokenGenerator):
    """The token hashes the last sign-in time, so it works only once."""

    key_salt = "auslese.sign-in-link"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}{user.email}{user.password}{user.last_login}{timestamp}"


def sign_in_link(user: User) -> str:
    user.refresh_from_db()
    return settings.PUBLIC_URL + reverse("sign_in_by_link", args=[user.pk, LinkTokens().make_token(user)])


@login_not_required
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user and LinkTokens().check_token(user, token):
        return perform_login(request, user)
    if not request.user.is_authenticated:
        messages.error(request, _("This link was used already or has expired. Sign in with your password."))
    return redirect("account_login")
