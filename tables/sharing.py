"""Gives members and groups a role in a saved table, and withdraws it."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from knowledge.access_lists import holder_name
from knowledge.scope import not_available
from tables.results.access import require_role, role_of
from tables.results.changes import changed
from tables.results.models import Grant, Role, Table
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Group, Member


def grants_on(table: Table) -> QuerySet[Grant]:
    """Groups first."""
    grants = table.grants.select_related("member__user", "group")
    return grants.order_by(F("group__name").asc(nulls_last=True), "member__user__email")


def _lock_as_editor(actor: Member, table: Table) -> Table:
    """Two editors must not withdraw each other's role at the same moment."""
    locked = Table.objects.select_for_update(no_key=True).filter(pk=table.pk).first()
    if locked is None:
        raise not_available(table.pk)
    require_role(actor, locked, Role.EDITOR)
    return locked


def _require_an_editor_left(actor: Member, table: Table) -> None:
    if table.owner_id or role_of(actor, table) == Role.EDITOR:
        return
    if not table.grants.filter(role=Role.EDITOR).exists():
        raise Refusal(_("The table would be left without an editor. Make someone else an editor first."))


@transaction.atomic
def share(*, actor: Member, table: Table, holder: Member | Group, role: Role) -> Grant:
    """It replaces the role that the holder had."""
    table = _lock_as_editor(actor, table)
    if holder.tenant_id != table.tenant_id:
        raise not_available(holder.pk)
    if holder == table.owner:
        raise Refusal(_("%(member)s owns this table, and needs no role.") % {"member": holder_name(holder)})
    whose: dict[str, Any] = {"member" if isinstance(holder, Member) else "group": holder}
    grant, _created = table.grants.update_or_create(**whose, defaults={"role": role})
    _require_an_editor_left(actor, table)
    audit(actor, "table.shared", table=table.pk, holder=holder_name(holder), role=role)
    changed(table, entries=[])
    return grant


@transaction.atomic
def unshare(*, actor: Member, table: Table, grant_id: int) -> None:
    """The holder's decisions and comments stay."""
    table = _lock_as_editor(actor, table)
    grant = table.grants.filter(pk=grant_id).first()
    if grant is None:
        raise not_available(grant_id)
    audit(actor, "table.unshared", table=table.pk, holder=holder_name(grant.holder))
    grant.delete()
    _require_an_editor_left(actor, table)
    changed(table, entries=[])
