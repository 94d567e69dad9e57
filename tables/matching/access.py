"""Who may open a match: those who may open both of its sides. Their role is that in its first table."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from knowledge.scope import Scope, not_available
from tables.matching.models import Match
from tables.results.access import InRole, require_role, tables_for
from tables.results.models import Role
from tenants.models import Member


@dataclass(frozen=True)
class OpenMatch(InRole):
    match: Match
    role: Role
    member: Member
    scope: Scope


def matches_for(member: Member, scope: Scope | None = None) -> QuerySet[Match]:
    """One of two datasets is its author's alone, as no table gives others a role."""
    tables = tables_for(member).values("pk")
    documents = (scope or Scope.for_member(member)).documents().values("pk")
    return Match.objects.filter(
        Q(left_table__in=tables) | Q(left_sheet__document__in=documents),
        Q(right_table__in=tables) | Q(right_sheet__document__in=documents),
    ).exclude(~Q(author=member), left_table=None, right_table=None)


def open_match(
    member: Member, match_id: int, *, needs: Role = Role.READER, scope: Scope | None = None
) -> OpenMatch:
    scope = scope or Scope.for_member(member)
    related = ("left_table__extraction", "right_table__extraction", "left_sheet", "right_sheet")
    match = matches_for(member, scope).select_related(*related).filter(pk=match_id).first()
    if match is None:
        raise not_available(match_id)
    role = require_role(member, match.tables[0], needs) if match.tables else Role.EDITOR
    return OpenMatch(match, role, member, scope)
