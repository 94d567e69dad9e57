"""Creates and changes groups, and who is in them."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.models import GroupClaim
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Group, Member
from tenants.people import add_group, join_group
from tenants.roles import require_admin
from tenants.storable import one_line
from tenants.validation import assign


def groups_of(member: Member) -> QuerySet[Group]:
    return Group.objects.filter(auth_group__user=member.user_id).order_by("name")


def members_of(group: Group) -> QuerySet[Member]:
    members = Member.objects.filter(tenant=group.tenant_id, user__groups=group.auth_group_id)
    return members.select_related("user").order_by("user__email")


def claim_of(group: Group) -> str:
    return group.claim.value if hasattr(group, "claim") else ""


def _leave(actor: Member | None, group: Group, member: Member) -> None:
    member.user.groups.remove(group.auth_group_id)
    audit(actor, "group.left", group=group.name, member=member.user.email)


def set_groups(*, actor: Member | None, member: Member, groups: Iterable[Group]) -> None:
    """The caller has checked the actor's right."""
    before, after = set(groups_of(member)), set(groups)
    for group in after - before:
        join_group(actor=actor, group=group, member=member)
    for group in before - after:
        _leave(actor, group, member)


@transaction.atomic
def save_group(
    *,
    actor: Member | None,
    group: Group | None = None,
    name: str | None = None,
    members: Iterable[Member] | None = None,
    claim: str | None = None,
) -> Group:
    """Creates the group if none is given. What is None stays as it is."""
    require_admin(actor)
    name = one_line(group.name if group and name is None else name or "")
    if not 0 < len(name) <= 150:
        raise Refusal(_("A group needs a name of at most 150 characters."))
    if group is None:
        group = add_group(actor=actor, name=name)
    elif name != group.name:
        if Group.objects.filter(name=name).exists():
            raise Refusal(_("A group “%(name)s” exists already.") % {"name": name})
        audit(actor, "group.renamed", group=group.name, name=name)
        group.name = name
        group.save(update_fields=["name"])
    if members is not None:
        before, after = set(members_of(group)), set(members)
        for member in after - before:
            join_group(actor=actor, group=group, member=member)
        for member in before - after:
            _leave(actor, group, member)
    if claim is not None and claim != claim_of(group):
        _set_claim(actor, group, claim)
    return Group.objects.get(pk=group.pk)


def _set_claim(actor: Member | None, group: Group, value: str) -> None:
    GroupClaim.objects.filter(group=group).delete()
    if value:
        claim = GroupClaim(group=group)
        assign(claim, {"value": value})
        claim.save()
    audit(actor, "group.linked" if value else "group.unlinked", group=group.name, value=value)
