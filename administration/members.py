"""Changes a member's role and groups, removes a member, and deletes a group."""

from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.groups import groups_of, set_groups
from accounts.key_leases import drop_lease
from accounts.models import Identity, Invitation
from agents.threads import delete_threads_of
from jobs.models import Run
from jobs.registry import detached_kinds
from jobs.runs import fail_runs
from knowledge.ownership import hand_over, release_group
from tables.following.attachments import remove_unused_attachments
from tenants.audit import audit
from tenants.errors import Refusal, no_such_entry
from tenants.isolation import current_tenant_id
from tenants.models import Group, Member, Tenant
from tenants.roles import require_admin


def _lock(*members: Member) -> None:
    """One change at a time in a tenant, or two admins could each remove the other."""
    list(Tenant.objects.select_for_update(no_key=True).filter(pk=current_tenant_id() or 0))
    for member in members:
        current = Member.objects.filter(pk=member.pk, tenant=current_tenant_id()).first()
        if current is None:
            raise no_such_entry()
        member.is_admin = current.is_admin


def _step_down(member: Member) -> None:
    others = member.tenant.members.filter(is_admin=True, user__is_active=True).exclude(pk=member.pk)
    if member.is_admin and not others.exists():
        message = _("%(email)s is the last admin of this tenant. Make someone else an admin first.")
        raise Refusal(message % {"email": member.user.email})
    # The former admin has seen these invitation links, and could use one to rejoin.
    Invitation.objects.filter(invited_by=member, mailed=False).delete()


@transaction.atomic
def change_member(
    *,
    actor: Member | None,
    member: Member,
    is_admin: bool | None = None,
    groups: Iterable[Group] | None = None,
    forget_identity: bool = False,
) -> None:
    require_admin(actor)
    _lock(member)
    if forget_identity and Identity.objects.filter(member=member).delete()[0]:
        audit(actor, "provider.unlinked", member=member.user.email)
        # Without a password they can only come back through the provider, so their keys still depend on it.
        if member.user.has_usable_password():
            drop_lease(actor, member)
    if groups is not None:
        set_groups(actor=actor, member=member, groups=groups)
    if is_admin is not None and is_admin != member.is_admin:
        if not is_admin:
            _step_down(member)
        member.is_admin = is_admin
        member.save(update_fields=["is_admin"])
        audit(actor, "member.promoted" if is_admin else "member.demoted", member=member.user.email)


@transaction.atomic
def remove_member(*, actor: Member | None, member: Member, heir: Member) -> None:
    """Also deletes keys and grants. Imports continue, since their files pass to the heir."""
    require_admin(actor)
    _lock(member, heir)
    _step_down(member)
    if heir == member:
        raise Refusal(_("Choose another member to take over the collections."))
    runs = Run.objects.filter(member=member).exclude(kind__in=detached_kinds())
    fail_runs(runs, lambda: _("This was stopped because its member was removed."))
    hand_over(actor, member, heir)
    delete_threads_of(member=member)
    user = member.user
    user.groups.remove(*groups_of(member).values_list("auth_group_id", flat=True))
    audit(actor, "member.removed", member=user.email, heir=heir.user.email)
    member.delete()
    remove_unused_attachments()
    if not user.verified and not user.memberships.exists():
        user.delete()


@transaction.atomic
def delete_group(*, actor: Member | None, group: Group) -> None:
    require_admin(actor)
    release_group(group)
    audit(actor, "group.deleted", group=group.name)
    group.auth_group.delete()
