"""Apps that a member has connected by OAuth, and their tokens.

A connector is an API key whose secret nobody has, so it is paused, limited and removed as keys are.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.keys import MOST_KEYS, expect_key, note_use, require_usable
from accounts.models import ApiKey, ConnectorToken
from accounts.tokens import find, issue
from tenants.audit import audit
from tenants.errors import Refusal, no_such_entry
from tenants.isolation import in_tenant
from tenants.models import Member

Kind = ConnectorToken.Kind
LIFETIMES: dict[str, timedelta] = {
    Kind.CODE: timedelta(minutes=5),
    Kind.ACCESS: timedelta(hours=1),
    Kind.REFRESH: timedelta(days=90),
}
# A client may refresh twice at once, or lose a reply. Later, a second use means that the token was copied.
REPEATABLE = timedelta(minutes=1)
# How long a spent or expired token is kept: to notice a copy, and for a call that is still running.
KEPT = timedelta(days=7)


def _connectors(member: Member) -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(member=member).exclude(client="")


def own_connectors(member: Member) -> QuerySet[ApiKey]:
    return _connectors(member).filter(expires_at__gt=timezone.now()).order_by("-pk")


def _new_token(key: ApiKey, kind: str, **fields: str) -> str:
    token = ConnectorToken(key=key, kind=kind, expires_at=timezone.now() + LIFETIMES[kind], **fields)
    secret = issue(token, kind)
    token.save()
    return secret


@transaction.atomic
def consent(
    *, member: Member, client: str, name: str, destination: str, redirect_uri: str, challenge: str
) -> str:
    """Returns the authorization code. The connector lapses with it, unless it is exchanged."""
    _connectors(member).filter(expires_at__lte=timezone.now()).delete()
    if _connectors(member).count() >= MOST_KEYS:
        raise Refusal(
            _("A member can connect at most %(most)s apps. Disconnect one first.") % {"most": MOST_KEYS}
        )
    expect_key(member)
    key = ApiKey(member=member, name=name, client=client, destination=destination)
    key.expires_at = timezone.now() + LIFETIMES[Kind.CODE]
    issue(key, "unused")
    key.save()
    audit(member, "connector.allowed", name=name, address=destination or "localhost")
    return _new_token(key, Kind.CODE, redirect_uri=redirect_uri, challenge=challenge)


def _tokens() -> QuerySet[ConnectorToken]:
    tokens = ConnectorToken.objects.filter(key__member__user__is_active=True)
    return tokens.select_related("key__member__user", "key__member__tenant")


def _end(actor: Member | None, key: ApiKey, action: str) -> None:
    with in_tenant(key.tenant_id):
        audit(actor, action, name=key.name, member=key.member.user.email)
        key.delete()


def exchangeable(kind: str, secret: str, *, client: str) -> ConnectorToken | None:
    """A code or refresh token, with its connector locked. One that was spent ends the connector."""
    tokens = _tokens().filter(kind=kind, key__client=client)
    try:
        if (token := find(tokens, secret)) is None:
            return None
        with in_tenant(token.tenant_id):
            list(ApiKey.objects.select_for_update().filter(pk=token.key_id))
        # Another request may have spent it before the lock was free.
        if (token := find(tokens, secret)) is None:
            return None
        require_usable(token.key.member)
    except Refusal:
        return None
    if token.spent_at and (kind == Kind.CODE or timezone.now() - token.spent_at > REPEATABLE):
        _end(None, token.key, "connector.copied")
        return None
    return token


def exchange(token: ConnectorToken) -> tuple[str, str]:
    """Spends a token from `exchangeable`, and returns a new access token and refresh token."""
    now, key = timezone.now(), token.key
    with in_tenant(token.tenant_id):
        key.tokens.filter(pk=token.pk, spent_at=None).update(spent_at=now)
        (key.tokens.filter(expires_at__lt=now - KEPT) | key.tokens.filter(spent_at__lt=now - KEPT)).delete()
        ApiKey.objects.filter(pk=key.pk).update(expires_at=now + LIFETIMES[Kind.REFRESH])
        return _new_token(key, Kind.ACCESS), _new_token(key, Kind.REFRESH)


def is_access_token(secret: str) -> bool:
    return secret.startswith(f"{Kind.ACCESS}_")


def connector_with(access_token: str, *, at: datetime) -> ApiKey | None:
    """`at` is when the request began, so that a long call outlasts its token, but not a revocation."""
    token = find(_tokens().filter(kind=Kind.ACCESS), access_token, at=at)
    if token is None:
        return None
    note_use(token.key)
    return token.key


def give_back(secret: str, *, client: str) -> None:
    """The client revokes one of its tokens, which ends the connector."""
    try:
        token = find(_tokens().filter(key__client=client), secret)
    except Refusal:
        return
    if token:
        _end(token.key.member, token.key, "connector.revoked")


@transaction.atomic
def disconnect(*, actor: Member, key_id: int) -> None:
    key = _connectors(actor).filter(pk=key_id).first()
    if key is None:
        raise no_such_entry()
    _end(actor, key, "connector.revoked")
