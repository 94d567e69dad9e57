"""A tenant's demand for a second factor, and which members have one."""

from collections.abc import Mapping
from typing import Any

from allauth.mfa.models import Authenticator
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from accounts.models import Identity
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member, Tenant
from tenants.roles import require_admin

# Values of the claim `amr` (RFC 8176).
_KNOWN = {"pwd", "password", "pin"}
_HELD = {"otp", "sms", "tel", "hwk", "swk", "sc"}


def names_second_factor(id_token: Mapping[str, Any]) -> bool:
    listed = id_token.get("amr")
    methods = set(map(str, listed)) if isinstance(listed, list) else set()
    return "mfa" in methods or bool(methods & _KNOWN and methods & _HELD)


def members_without(tenant: Tenant) -> QuerySet[Member]:
    """Call it inside the tenant."""
    apps = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    checked = Identity.objects.filter(Q(showed_second_factor=True) | Q(provider__checks_second_factor=True))
    return tenant.members.exclude(user__in=apps.values("user")).exclude(pk__in=checked.values("member"))


def _lacks(member: Member) -> bool:
    with in_tenant(member.tenant_id):
        return members_without(member.tenant).filter(pk=member.pk).exists()


def require_second_factor(member: Member) -> None:
    if member.tenant.demands_second_factor and _lacks(member):
        message = _(
            "“%(tenant)s” demands a second factor. The API keys of %(email)s are paused until they have one."
        )
        raise Refusal(message % {"tenant": member.tenant.name, "email": member.user.email})


@transaction.atomic
def demand_second_factor(*, actor: Member, demanded: bool) -> None:
    require_admin(actor)
    if demanded and _lacks(actor):
        raise Refusal(_("Set up a second factor for your own account first, or you would be locked out."))
    if (
        Tenant.objects.filter(pk=actor.tenant_id)
        .exclude(demands_second_factor=demanded)
        .update(demands_second_factor=demanded)
    ):
        audit(actor, "second_factor.demanded" if demanded else "second_factor.waived")
    actor.tenant.demands_second_factor = demanded
