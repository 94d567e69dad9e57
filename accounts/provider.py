"""Sets up a tenant's OpenID Connect provider, and finds the member that its claims stand for."""

import logging
import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.groups import groups_of, set_groups
from accounts.invitations import accept_as
from accounts.key_leases import drop_lease
from accounts.models import GroupClaim, Identity, Invitation, KeyLease, SignInProvider
from accounts.provider_network import DISCOVERY, FAULTS, allowed
from accounts.provider_tokens import entra_groups
from providers.keys import encrypt_key
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member, Tenant, User
from tenants.people import add_member, checked_address
from tenants.roles import require_admin
from tenants.validation import assign

logger = logging.getLogger(__name__)
_OBJECT_ID = re.compile(r"[0-9a-f-]{36}")
FIELDS = [
    "name",
    "issuer",
    "client_id",
    "groups_claim",
    "admits_everyone",
    "trusts_addresses",
    "secret_in_header",
    "checks_second_factor",
]


def redirect_address(tenant: Tenant) -> str:
    return settings.PUBLIC_URL + reverse("openid_connect_callback", args=[tenant.slug])


@transaction.atomic
def save_provider(*, actor: Member, secret: str = "", **values: Any) -> SignInProvider:
    """Takes any of `FIELDS`. Without a secret the old one stays, as long as the issuer does."""
    require_admin(actor)
    provider = SignInProvider.objects.first() or SignInProvider()
    values = {name: values.get(name, getattr(provider, name)) for name in FIELDS}
    values["issuer"] = values["issuer"].strip().removesuffix(DISCOVERY).rstrip("/")
    changed = assign(provider, values)
    allowed(provider.issuer, actor.tenant_id)
    if secret:
        provider.encrypted_secret = encrypt_key(secret, provider.issuer)
    elif "issuer" in changed:
        raise Refusal(_("Enter the client secret. A new issuer needs it again."))
    provider.save()
    if {"issuer", "client_id"} & set(changed):
        # Subjects mean something only to the issuer, and often only to the client, that they were made for.
        provider.identities.all().delete()
    audit(actor, "provider.saved", name=provider.name, address=provider.issuer, fields=changed)
    return provider


@transaction.atomic
def remove_provider(*, actor: Member) -> None:
    require_admin(actor)
    for provider in SignInProvider.objects.all():
        audit(actor, "provider.removed", name=provider.name)
        provider.delete()
    for lease in KeyLease.objects.filter(tenant=actor.tenant_id).select_related("member"):
        drop_lease(actor, lease.member)


def omitted_groups(
    provider: SignInProvider, claims: Mapping[str, Any], access_token: str
) -> dict[str, Any] | None:
    """Fetches a groups claim that was omitted for its size, as Entra does above 200. None on failure."""
    name = provider.groups_claim
    omitted = name in claims.get("_claim_names", {}) or (name == "groups" and claims.get("hasgroups"))
    values = list(GroupClaim.objects.values_list("value", flat=True))
    if name in claims or not (omitted and values):
        return {}
    try:
        if not any(map(_OBJECT_ID.fullmatch, values)):
            raise ValueError("Graph gives object ids, and no group here has one as its value.")
        return {name: list(entra_groups(provider, access_token))}
    except (Refusal, *FAULTS) as fault:
        logger.warning(
            "The groups of a member of %s could not be fetched: %.300r", provider.tenant.slug, fault
        )
        return None


@transaction.atomic
def member_for(*, provider: SignInProvider, claims: Mapping[str, Any]) -> Member:
    """The member for these claims. Call it in the provider's tenant; it never matches a non-member."""
    list(SignInProvider.objects.select_for_update(no_key=True).filter(pk=provider.pk))
    subject = str(claims["sub"])
    identity = provider.identities.filter(subject=subject).first()
    member = identity.member if identity else _first_visit(provider, subject, claims)
    if provider.groups_claim:
        _follow_groups(member, _values(claims, provider.groups_claim))
    return member


def _first_visit(provider: SignInProvider, subject: str, claims: Mapping[str, Any]) -> Member:
    confirmed = provider.trusts_addresses or claims.get("email_verified") in (True, "true")
    if not claims.get("email") or not confirmed:
        raise Forbidden(_("The provider named no verified email address for you. Ask a tenant admin."))
    email, tenant = checked_address(str(claims["email"])), provider.tenant
    member = tenant.members.filter(user__email=email).first()
    if member is None:
        invitation = Invitation.objects.filter(email=email).first()
        user = User(email=email, verified=False)
        user.set_unusable_password()
        user.save()
        if invitation and not invitation.expired:
            member = accept_as(invitation=invitation, user=user)
        elif provider.admits_everyone:
            member = add_member(actor=Member(tenant=tenant, user=user), tenant=tenant, user=user)
        else:
            raise Forbidden(_("“%(email)s” is not a member of this tenant.") % {"email": email})
    if Identity.objects.filter(member=member).exists():
        message = _("%(email)s belongs to another account at the provider. Ask a tenant admin.")
        raise Forbidden(message % {"email": email})
    identity = Identity(provider=provider, member=member)
    assign(identity, {"subject": subject})
    identity.save()
    audit(member, "provider.linked", name=provider.name)
    return member


def _values(claims: Mapping[str, Any], name: str) -> list[str]:
    """A name with dots is a claim of its own if there is one, else a path such as realm_access.roles."""
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    return [str(value) for value in (found if isinstance(found, list) else [found]) if value is not None]


def _follow_groups(member: Member, values: list[str]) -> None:
    claimed = [claim.group for claim in GroupClaim.objects.filter(value__in=values).select_related("group")]
    set_groups(actor=member, member=member, groups=[*groups_of(member).filter(claim=None), *claimed])
