"""API keys of single sign-on members work only while the identity provider still accepts the member.

A sign-in or an accepted refresh token extends the member's lease, and a rejected token ends it. Keys are
paused rather than deleted, since providers return the same error for an expired token and a blocked user.
"""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from accounts.mail import can_mail, mail
from accounts.models import ApiKey, Identity, KeyLease, SignInProvider
from accounts.provider_network import FAULTS
from accounts.provider_tokens import TokenRefused, refreshed
from jobs.models import Queue, Run
from jobs.runs import add_job, starting
from jobs.slots import release_connection
from jobs.work import Work, job
from providers.keys import decrypt_key, encrypt_key
from providers.types import Refused
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member, Tenant

logger = logging.getLogger(__name__)
CHECK = "accounts.check_lease"
LEASE = timedelta(days=30)
# Several times a day, so that a check that fails still leaves time for the next.
CHECK_EVERY = timedelta(hours=6)
STARTS_PER_SWEEP = 20


def start_address(tenant: Tenant) -> str:
    return f"{settings.PUBLIC_URL}{reverse('accounts:provider')}?tenant={tenant.slug}"


def note_sign_in(provider: SignInProvider, member: Member, refresh_token: str) -> None:
    """Without a new refresh token the old one stays, since some providers give only one."""
    now = timezone.now()
    with transaction.atomic():
        values = {"ends_at": now + LEASE, "check_at": now + CHECK_EVERY, "warned": False}
        values |= {"tenant_id": member.tenant_id, "language": translation.get_language() or "en"}
        KeyLease.objects.update_or_create(member=member, defaults=values)
        if refresh_token:
            encrypted = encrypt_key(refresh_token, provider.issuer)
            Identity.objects.filter(member=member).update(encrypted_refresh_token=encrypted)


def require_lease(member: Member) -> None:
    if KeyLease.objects.filter(member=member, ends_at__lte=timezone.now()).exists():
        message = _("The API keys of %(email)s are paused until their next single sign-on at %(address)s")
        raise Refusal(message % {"email": member.user.email, "address": start_address(member.tenant)})


def drop_lease(actor: Member | None, member: Member) -> None:
    """For a member who no longer uses single sign-on. Keys that were paused must not become valid again."""
    if KeyLease.objects.filter(member=member, ends_at__lte=timezone.now()).exists():
        for key in ApiKey.objects.filter(member=member):
            audit(actor, "key.revoked", name=key.name)
            key.delete()
    KeyLease.objects.filter(member=member).delete()


def start_due_checks() -> None:
    now = timezone.now()
    due = KeyLease.objects.filter(check_at__lte=now, tenant__suspended=False)
    for lease in due.order_by("check_at")[:STARTS_PER_SWEEP]:
        with in_tenant(lease.tenant_id), transaction.atomic():
            if not due.select_for_update(skip_locked=True, of=["self"]).filter(pk=lease.pk).first():
                continue
            keys = ApiKey.objects.filter(member=lease.member_id).exclude(expires_at__lte=now)
            needed = keys.exists() and not (lease.ended and lease.warned)
            KeyLease.objects.filter(pk=lease.pk).update(check_at=now + CHECK_EVERY if needed else None)
            if needed:
                # They would pile up.
                Run.objects.filter(kind=CHECK, ended_at__isnull=False).delete()
                with starting(CHECK, member=None, language=lease.language) as run:
                    add_job(run, CHECK, member=lease.member_id)


def _ask(work: Work, identity: Identity) -> None:
    """Tries the refresh token. If the provider is unreachable, the lease stays unchanged."""
    provider, token = identity.provider, ""
    release_connection()
    try:
        token = refreshed(provider, decrypt_key(identity.encrypted_refresh_token, provider.issuer))
    except TokenRefused:
        pass
    except (Refusal, Refused, *FAULTS) as fault:
        logger.warning("The provider of the tenant %s failed: %.300r", provider.tenant.slug, fault)
        return
    with work.commit():
        lease = KeyLease.objects.filter(member=identity.member_id)
        list(lease.select_for_update())
        # A sign-in that happened meanwhile takes precedence.
        same = Identity.objects.filter(
            pk=identity.pk, encrypted_refresh_token=identity.encrypted_refresh_token
        )
        if not same.update(encrypted_refresh_token=token and encrypt_key(token, provider.issuer)):
            return
        lease.update(ends_at=timezone.now() + (LEASE if token else timedelta()), warned=False)
        if not token:
            audit(None, "key.paused", member=identity.member.user.email)


def _warn(lease: KeyLease) -> None:
    tenant = lease.member.tenant
    if lease.ended:
        subject = _("Your API keys for Auslese are paused (%(tenant)s)")
        text = _("Your sign-on provider no longer confirms your account. Sign in to use your keys again:")
    else:
        subject = _("Sign in to keep your API keys for Auslese (%(tenant)s)")
        text = _("Your API keys will be paused on %(date)s, unless you sign in here before then:")
    text %= {"date": date_format(timezone.localtime(lease.ends_at))}
    mail(
        to=lease.member.user.email,
        subject=subject % {"tenant": tenant.name},
        text=f"{text}\n\n{start_address(tenant)}\n",
    )


@job(CHECK, Queue.CPU)
def check_lease(work: Work) -> None:
    member = work.args["member"]
    identities = Identity.objects.select_related("provider__tenant", "member__user")
    if identity := identities.filter(member=member).exclude(encrypted_refresh_token="").first():
        _ask(work, identity)
    lease = KeyLease.objects.select_related("member__user", "member__tenant").filter(member=member).first()
    if lease and lease.ends_soon and not lease.warned and can_mail():
        try:
            with translation.override(lease.language):
                _warn(lease)
        except Refusal:
            # The cause is in the log, and the next check tries again.
            return
        with work.commit():
            KeyLease.objects.filter(pk=lease.pk, ends_at=lease.ends_at).update(warned=True)
