"""A sysadmin creates a tenant and changes it. Suspending and deleting are in `tenant_lifecycle`."""

from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.blueprints import enable_defaults
from tenants.audit import audit_platform
from tenants.ceilings import CEILINGS
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Tenant, User
from tenants.people import add_member, add_user, check_technical_name, user_for
from tenants.roles import require_sysadmin
from tenants.signin import sign_in_link
from tenants.validation import assign

# Only these may be zero, which then allows no upload or no call.
_MAY_BE_ZERO = {"max_storage_mb", "max_monthly_tokens"}


@transaction.atomic
def add_tenant(*, slug: str, name: str = "") -> Tenant:
    check_technical_name(slug)
    tenant, created = Tenant.objects.get_or_create(slug=slug, defaults={"name": name or slug})
    if not created:
        raise Refusal(_("A tenant “%(name)s” exists already.") % {"name": slug})
    with in_tenant(tenant.pk):
        enable_defaults(tenant)
    return tenant


@transaction.atomic
def create_tenant(*, actor: User, slug: str, name: str, **ceilings: Any) -> Tenant:
    require_sysadmin(actor)
    tenant = add_tenant(slug=slug)
    _set(tenant, {"name": name, **ceilings})
    audit_platform(actor, tenant, "tenant.created")
    return tenant


@transaction.atomic
def change_tenant(*, actor: User, tenant: Tenant, **values: Any) -> None:
    """Takes the name and any of `CEILINGS`."""
    require_sysadmin(actor)
    tenant.refresh_from_db()
    if changed := _set(tenant, values):
        audit_platform(
            actor, tenant, "tenant.changed", values={name: getattr(tenant, name) for name in changed}
        )


def _set(tenant: Tenant, values: dict[str, Any]) -> list[str]:
    changed = assign(tenant, {name: values[name] for name in ("name", *CEILINGS) if name in values})
    for name in set(changed) - _MAY_BE_ZERO:
        if getattr(tenant, name) == 0:
            label = Tenant._meta.get_field(name).verbose_name  # type: ignore[union-attr]
            raise Refusal(_("“%(name)s” must be at least 1.") % {"name": label})
    tenant.save(update_fields=changed)
    return changed


def awaits_first_sign_in(tenant: Tenant, user: User) -> bool:
    """Whether the admin has never signed in, in which case a new link grants no more than the first did."""
    unused = user.last_login is None and not user.has_usable_password() and not user.is_superuser
    memberships = user.memberships.all()
    return unused and memberships.filter(tenant=tenant).exists() and not memberships.filter(is_admin=False)


@transaction.atomic
def appoint_admin(*, actor: User, tenant: Tenant, email: str) -> str:
    """Returns a sign-in link, or nothing if the person already has an account, which the link would open.

    An admin who has never signed in gets a new link, which invalidates the earlier one.
    """
    require_sysadmin(actor)
    known = user_for(tenant, email)
    if known and awaits_first_sign_in(tenant, known):
        # The link's token hashes this value, which is random each time.
        known.set_unusable_password()
        known.save(update_fields=["password"])
        audit_platform(actor, tenant, "tenant.admin_link_renewed", member=known.email)
        return _first_link(known)
    user = known or add_user(email=email)
    add_member(actor=None, tenant=tenant, user=user, admin=True)
    audit_platform(actor, tenant, "tenant.admin_appointed", member=user.email)
    return "" if known else _first_link(user)


def _first_link(user: User) -> str:
    return f"{sign_in_link(user)}?next={reverse('account_set_password')}"
