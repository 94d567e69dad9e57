"""Whether a session has shown a second factor, for tenants that demand one."""

from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.sessions.backends.base import SessionBase

from tenants.models import Member, User

# Session key: the id of the authenticator app whose code, or recovery code, was entered. Having an app is
# not enough, since the session may be older than it.
AUTHENTICATOR = "authenticator"
# Session key: the single sign-on provider has checked a second factor.
CHECKED_BY_PROVIDER = "checked_by_provider"


def authenticator_of(user_id: int) -> int | None:
    apps = Authenticator.objects.filter(user=user_id, type=Authenticator.Type.TOTP)
    found: int | None = apps.values_list("pk", flat=True).first()
    return found


def note_code(request: Any, user: User, **_: Any) -> None:
    request.session[AUTHENTICATOR] = authenticator_of(user.pk)


def note_new_app(request: Any, user: User, authenticator: Authenticator, **_: Any) -> None:
    """Setting up an app takes its code. Making recovery codes does not."""
    if authenticator.type == Authenticator.Type.TOTP:
        note_code(request, user)


def may_enter(member: Member, session: SessionBase) -> bool:
    if not member.tenant.demands_second_factor or session.get(CHECKED_BY_PROVIDER):
        return True
    shown = session.get(AUTHENTICATOR)
    return shown is not None and shown == authenticator_of(member.user_id)
