"""Passes what a leaving member owns on to another member."""

from typing import Any

from knowledge.models import GRANTS, Collection, Document, Role, Shareable
from knowledge.sharing import audited_place, set_role
from tenants.audit import audit
from tenants.models import Member


def _owned(model: Any, member: Member) -> list[Shareable]:
    """Their collections, and the restricted folders and documents that would be left without an owner."""
    by_users, by_groups = (grants.objects.filter(permission__codename=Role.OWNER) for grants in GRANTS[model])
    owned = model.objects.filter(pk__in=by_users.filter(user=member.user_id).values("content_object"))
    if model is Collection:
        return list(owned.filter(listed=True))
    others = Member.objects.filter(tenant=member.tenant_id).exclude(pk=member.pk).values("user")
    for grants in (by_users.filter(user__in=others), by_groups.filter(group__user__in=others)):
        owned = owned.exclude(pk__in=grants.values("content_object"))
    return list(owned.filter(restricted=True, collection__listed=True).select_related("collection"))


def hand_over(actor: Member | None, member: Member, heir: Member) -> None:
    for model in GRANTS:
        for target in _owned(model, member):
            set_role(target, heir, Role.OWNER)
            # Owners are told of appointments, which are those to a collection or a folder.
            action = "document.handed_over" if model is Document else "owner.appointed"
            audit(actor, action, holder=heir.user.email, **audited_place(target))
