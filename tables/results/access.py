"""Which tables a member may open, and in which role. What they see in one is decided by their scope."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from knowledge.access_lists import access_to
from knowledge.models import Role as CollectionRole
from knowledge.permissions import has_role
from knowledge.scope import Scope, not_available
from tables.results.models import Grant, Role, Table
from tenants.errors import Forbidden
from tenants.models import Member


class InRole:
    """What a member may do with something that they have opened."""

    role: Role

    @property
    def may_review(self) -> bool:
        return self.role.includes(Role.REVIEWER)

    @property
    def may_edit(self) -> bool:
        return self.role.includes(Role.EDITOR)


@dataclass(frozen=True)
class OpenTable:
    """A saved table as one member sees it."""

    table: Table
    role: Role
    member: Member
    findings: Findings


def _grants_of(member: Member) -> QuerySet[Grant]:
    return Grant.objects.filter(Q(member=member) | Q(group__auth_group__user=member.user_id))


def tables_for(member: Member) -> QuerySet[Table]:
    """The saved tables that the member owns or that are shared with them, and their collections' tables."""
    shared = Q(pk__in=_grants_of(member).values("table_id"))
    shared |= Q(collection__in=Scope.for_member(member).collections().values("pk"))
    return Table.objects.filter(Q(owner=member) | shared, extraction__isnull=False)


def role_of(member: Member, table: Table) -> Role | None:
    if table.owner_id == member.pk or (table.thread and table.thread.member_id == member.pk):
        return Role.EDITOR
    held = list(_grants_of(member).filter(table=table).values_list("role", flat=True))
    if table.collection_id and Scope.for_member(member).collections().filter(pk=table.collection_id).exists():
        held.append(Role.EDITOR if may_delete(member, table) else Role.READER)
    return max(map(Role, held), key=Role.values.index, default=None)


def may_delete(member: Member, table: Table) -> bool:
    """For one of its editors. A standing table's owners are those of its collection."""
    if table.collection:
        return has_role(member, table.collection, CollectionRole.OWNER)
    return table.owner_id in (None, member.pk)


def reviewers_of(table: Table) -> QuerySet[Member]:
    """The members who may review a saved table, by email address."""
    grants = table.grants.exclude(role=Role.READER)
    in_group = Member.objects.filter(user__groups__in=grants.values("group__auth_group")).values("pk")
    holders = Q(pk=table.owner_id) | Q(pk__in=grants.values("member")) | Q(pk__in=in_group)
    if table.collection:
        owners = (each for each in access_to(table.collection).readers if each.role == CollectionRole.OWNER)
        holders |= Q(pk__in=[each.member.pk for each in owners])
    members = Member.objects.active().filter(holders, tenant=table.tenant_id)
    return members.select_related("user").order_by("user__email")


def require_role(member: Member, table: Table, needs: Role) -> Role:
    role = role_of(member, table)
    if role is None:
        raise not_available(table.pk)
    if not role.includes(needs):
        message = _("This needs the role “%(role)s” in this table. Ask one of its editors.")
        raise Forbidden(message % {"role": needs.label})
    return role


def open_table(
    member: Member, table_id: int, *, needs: Role = Role.READER, scope: Scope | None = None
) -> OpenTable:
    """`scope` is for callers whose own is narrower than the member's, such as an agent."""
    table = tables_for(member).select_related("extraction").filter(pk=table_id).first()
    if table is None or table.extraction is None:
        raise not_available(table_id)
    findings = Findings(None, table.extraction, scope or Scope.for_member(member), so_far=True)
    return OpenTable(table, require_role(member, table, needs), member, findings)


def table_for(findings: Findings) -> Table:
    """That of a saved table's findings, or of an answer's."""
    extraction = findings.extraction
    if extraction.thread_id is None:
        return Table.objects.get(extraction=extraction)
    defaults = {"thread_id": extraction.thread_id}
    return Table.objects.get_or_create(chain_id=extraction.chain_id, defaults=defaults)[0]


def audit_details(findings: Findings) -> dict[str, str | int]:
    """How the audit log names the table."""
    return {"run": str(findings.answer.run_id)} if findings.answer else {"table": table_for(findings).pk}
