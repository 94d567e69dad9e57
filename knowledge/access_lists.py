"""Who can read a collection, folder or document, and why. The caller has checked that the viewer can."""

from collections import defaultdict
from dataclasses import dataclass

from knowledge.models import GRANTS, Collection, Role, Shareable
from knowledge.permissions import UNEXPIRED, restrictions_on
from tenants.models import Group, Member, User


@dataclass(frozen=True)
class Grant:
    place: Shareable
    holder: Member | Group
    role: Role

    @property
    def is_group(self) -> bool:
        return isinstance(self.holder, Group)

    @property
    def holder_name(self) -> str:
        return holder_name(self.holder)

    @property
    def place_name(self) -> str:
        return place_name(self.place)


@dataclass(frozen=True)
class MemberAccess:
    member: Member
    role: Role
    # Their best grant on the collection and on each restricted ancestor, top down.
    reasons: list[Grant]


@dataclass(frozen=True)
class Access:
    # The object whose grants apply: the target if it is restricted, else the nearest restricted ancestor.
    source: Shareable
    grants: list[Grant]
    readers: list[MemberAccess]
    # Members who have a role there but are blocked, each with the first ancestor that blocks them.
    blocked: list[tuple[Member, str]]


def holder_name(holder: Member | Group) -> str:
    return holder.user.email if isinstance(holder, Member) else holder.name


def place_name(place: Shareable) -> str:
    return place.title if isinstance(place, Collection) else place.path


def possible_holders(tenant_id: int) -> tuple[list[Member], list[Group]]:
    members = Member.objects.filter(tenant_id=tenant_id).select_related("user").order_by("user__email")
    return list(members), list(Group.objects.order_by("name"))


def _rank(grant: Grant) -> int:
    return -Role.values.index(grant.role)


def _grants_on(place: Shareable, members: list[Member], groups: list[Group]) -> list[Grant]:
    """Highest role first."""
    to_users, to_groups = (table.objects.filter(content_object=place) for table in GRANTS[type(place)])
    of_users = dict(to_users.filter(UNEXPIRED).values_list("user_id", "permission__codename"))
    of_groups = dict(to_groups.values_list("group_id", "permission__codename"))
    held: list[tuple[Member | Group, str | None]] = [(one, of_users.get(one.user_id)) for one in members]
    held += [(one, of_groups.get(one.auth_group_id)) for one in groups]
    return sorted((Grant(place, holder, Role(role)) for holder, role in held if role), key=_rank)


def _best_by_user(grants: list[Grant]) -> dict[int, Grant]:
    groups = [grant.holder.auth_group_id for grant in grants if isinstance(grant.holder, Group)]
    users_in = defaultdict(list)
    memberships = User.groups.through.objects.filter(group_id__in=groups)
    for group_id, user_id in memberships.values_list("group_id", "user_id"):
        users_in[group_id].append(user_id)
    best: dict[int, Grant] = {}
    for grant in grants:
        holder = grant.holder
        for user_id in users_in[holder.auth_group_id] if isinstance(holder, Group) else [holder.user_id]:
            best.setdefault(user_id, grant)
    return best


def access_to(target: Shareable) -> Access:
    members, groups = possible_holders(target.tenant_id)
    places = restrictions_on(target)
    grants = [_grants_on(place, members, groups) for place in places]
    best = [_best_by_user(on_one) for on_one in grants]
    readers, blocked = [], []
    for member in members:
        if not (member.user.is_active and member.user_id in best[-1]):
            continue
        if closed := [place for place, held in zip(places, best, strict=True) if member.user_id not in held]:
            blocked.append((member, place_name(closed[0])))
        else:
            reasons = [held[member.user_id] for held in best]
            readers.append(MemberAccess(member, reasons[-1].role, reasons))
    return Access(places[-1], grants[-1], readers, blocked)
