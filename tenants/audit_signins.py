"""Writes sign-ins, failed attempts at known accounts, and changes to a sign-in to the audit log."""

from collections.abc import Iterable
from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added, authenticator_reset

from tenants.audit import audit
from tenants.isolation import in_tenant
from tenants.middleware import chosen_member, session_members
from tenants.models import User


def _record(user: User, action: str, tenant_ids: Iterable[int]) -> None:
    for log in [*tenant_ids, *([None] if user.is_superuser else [])]:
        with in_tenant(log):
            audit(user, action)


def _record_everywhere(user: User, action: str) -> None:
    _record(user, action, user.memberships.values_list("tenant_id", flat=True))


def record_sign_in(request: Any, user: User, **_: Any) -> None:
    member = chosen_member(session_members(user, request.session), request.session)
    _record(user, "account.signed_in", [member.tenant_id] if member else [])


def record_failure(credentials: dict[str, Any], **_: Any) -> None:
    """An unknown address is not logged: it may be a password typed into the wrong field."""
    email = str(credentials.get("email") or "").replace("\x00", "").lower()
    for user in User.objects.filter(email=email):
        _record_everywhere(user, "account.sign_in_failed")


def record_wrong_code(user: User, **_: Any) -> None:
    _record_everywhere(user, "account.second_factor_failed")


def record_password(user: User, **_: Any) -> None:
    _record_everywhere(user, "account.password_changed")


def record_second_factor(signal: Any, user: User, authenticator: Authenticator, **_: Any) -> None:
    if signal is authenticator_reset:
        _record_everywhere(user, "account.recovery_codes_renewed")
    # Recovery codes are added and removed with their second factor, which is logged already.
    elif authenticator.type != Authenticator.Type.RECOVERY_CODES:
        added = signal is authenticator_added
        _record_everywhere(user, "account.second_factor_on" if added else "account.second_factor_off")
