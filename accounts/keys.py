"""API keys. A key stands for one user in one tenant."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.key_leases import require_lease
from accounts.models import ApiKey, KeyLease
from accounts.second_factor import require_second_factor
from accounts.tokens import find, issue
from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal, no_such_entry
from tenants.isolation import in_tenant
from tenants.models import Member
from tenants.storable import one_line
from tenants.validation import assign

MOST_DAYS = 3650
MOST_KEYS = 100


def own_keys(member: Member) -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(member=member, client="").order_by("-pk")


def require_usable(member: Member) -> None:
    """Refuses while the member's keys are paused."""
    require_lease(member)
    require_second_factor(member)


def expect_key(member: Member) -> None:
    """Call it before saving a new key. A lease is checked only while its member has one."""
    require_usable(member)
    KeyLease.objects.filter(member=member, check_at=None).update(check_at=timezone.now())


@transaction.atomic
def add_key(
    *, actor: Member | None, member: Member, name: str, days: int | None = None, parent: ApiKey | None = None
) -> tuple[ApiKey, str]:
    """Returns the row and the key, which cannot be shown again. It expires no later than the key `parent`."""
    if actor and actor != member:
        raise NotAvailable(_("You can create keys only for yourself."))
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise Refusal(_("A key can be valid for 1 to %(most)s days, or indefinitely.") % {"most": MOST_DAYS})
    if own_keys(member).count() >= MOST_KEYS:
        raise Refusal(_("A member can have at most %(most)s keys. Revoke one first.") % {"most": MOST_KEYS})
    expect_key(member)
    ends = [timezone.now() + timedelta(days=days) if days else None, parent.expires_at if parent else None]
    key = ApiKey(member=member, expires_at=min(filter(None, ends), default=None))
    assign(key, {"name": one_line(name)})
    secret = issue(key, "auslese")
    key.ending = secret[-4:]
    key.save()
    audit(actor, "key.created", name=key.name, member=member.user.email)
    return key, secret


@transaction.atomic
def revoke_key(*, actor: Member, key_id: int) -> None:
    key = own_keys(actor).filter(pk=key_id).first()
    if key is None:
        raise no_such_entry()
    audit(actor, "key.revoked", name=key.name)
    key.delete()


def key_in(authorization: str) -> ApiKey | None:
    """The valid API key in an `Authorization` header. The caller must enter `key.member`'s tenant."""
    scheme, _space, secret = authorization.strip().partition(" ")
    keys = ApiKey.objects.filter(member__user__is_active=True).select_related(
        "member__user", "member__tenant"
    )
    key = find(keys, secret.strip()) if scheme.lower() == "bearer" else None
    if key:
        note_use(key)
    return key


def note_use(key: ApiKey) -> None:
    """Refuses a key that is paused."""
    require_usable(key.member)
    now = timezone.now()
    # Updated at most once a minute, to avoid a write on every request.
    if key.last_used_at is None or now - key.last_used_at > timedelta(minutes=1):
        with in_tenant(key.tenant_id):
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)


def wrong_key_message() -> str:
    return _("The API key is wrong, expired or revoked. Create a new one on your account page.")
