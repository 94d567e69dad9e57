"""Checks that an actor administers the current tenant, or the platform. None is the operator."""

from django.utils.translation import gettext as _

from tenants.errors import NotAvailable
from tenants.isolation import current_tenant_id
from tenants.models import Member, User


def require_admin(actor: Member | None) -> None:
    if actor and not (actor.is_admin and actor.tenant_id == current_tenant_id()):
        raise NotAvailable(_("Only a tenant admin can do this."))


def require_sysadmin(actor: Member | User | None) -> None:
    if actor and not (isinstance(actor, User) and actor.is_superuser and actor.is_active):
        raise NotAvailable(_("Only a sysadmin can do this."))


def require_admin_or_sysadmin(actor: Member | User | None) -> None:
    """Requires a tenant admin inside a tenant, and a sysadmin outside any."""
    if isinstance(actor, Member):
        require_admin(actor)
    else:
        require_sysadmin(actor)
