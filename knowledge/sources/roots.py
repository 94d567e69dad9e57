"""The server folders that a sysadmin allows, and which folder a tenant may follow."""

import os
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from knowledge.sources.models import Root
from tenants.audit import audit_platform
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id
from tenants.models import Member, Tenant, User
from tenants.roles import require_sysadmin


def _real(path: str) -> Path | None:
    if not (path.startswith("/") and path.isprintable() and len(path.encode()) <= 2000):
        return None
    real = os.path.realpath(path)
    return Path(real) if real.isprintable() else None


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


@transaction.atomic
def allow_root(*, actor: User | None, tenant: Tenant, path: str, admins_only: bool = True) -> Root:
    require_sysadmin(actor)
    real = _real(path)
    if real is None or not os.path.isdir(real):  # noqa: PTH112 - false, too, where it may not look
        raise Refusal(_("“%(path)s” is not the full path of a folder on the server.") % {"path": path})
    if any(_overlap(real, Path(own).resolve()) for own in (settings.HOME.path, settings.MEDIA_ROOT)):
        raise Refusal(_("This folder overlaps Auslese's own data. Choose another one."))
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended('roots', 0))")
    for other in Root.objects.exclude(tenant=tenant).select_related("tenant"):
        if _overlap(real, Path(other.path)):
            message = _("This folder overlaps “%(path)s” of the tenant “%(tenant)s”. Choose another one.")
            raise Refusal(message % {"path": other.path, "tenant": other.tenant.slug})
    root, _new = Root.objects.update_or_create(
        tenant=tenant, path=str(real), defaults={"admins_only": admins_only}
    )
    audit_platform(actor, tenant, "root.allowed", path=root.path, admins_only=admins_only)
    return root


@transaction.atomic
def withdraw_root(*, actor: User | None, root: Root) -> None:
    """Collections below it stop syncing, and keep their documents."""
    require_sysadmin(actor)
    audit_platform(actor, root.tenant, "root.withdrawn", path=root.path)
    root.delete()


def roots_for(actor: Member | None) -> QuerySet[Root]:
    roots = Root.objects.filter(tenant=current_tenant_id() or 0).order_by("path")
    return roots if actor is None or actor.is_admin else roots.filter(admins_only=False)


def root_above(folder: Path, actor: Member | None = None) -> Path | None:
    paths = (Path(root.path) for root in roots_for(actor))
    return next((path for path in paths if folder.is_relative_to(path)), None)


def allowed_folder(actor: Member | None, path: str) -> Path:
    """The real path. One outside the roots gets the same answer whether it exists or not."""
    real = _real(path)
    if real is None or root_above(real, actor) is None or not os.path.isdir(real):  # noqa: PTH112
        message = _("“%(path)s” is not a folder that a sysadmin has allowed for you. Give its full path.")
        raise Refusal(message % {"path": path})
    return real
