"""Ensures that no collection, folder or document loses its last owner when a member or group is removed."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.access_lists import access_to, holder_name
from knowledge.models import GRANTS, Collection, Document, Folder, Role, Shareable
from knowledge.permissions import granted, has_role, restrictions_on
from knowledge.sharing import audited_place, lock_collections, set_role
from knowledge.source_lock import SHAREPOINT
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Group, Member


def _with_own_roles(model: Any) -> QuerySet[Any]:
    """The listed collections, and the manually restricted folders and documents in them."""
    if model is Collection:
        return Collection.objects.filter(listed=True)
    rows: QuerySet[Any] = model.objects.filter(restricted=True, collection__listed=True)
    return rows.exclude(collection__source__kind=SHAREPOINT).select_related("collection").order_by("path")


def _roles_on(place: Shareable, *, without: Member | None = None) -> set[Role]:
    """The roles of those who can open it, ignoring anyone who is blocked at an ancestor."""
    return {reader.role for reader in access_to(place).readers if reader.member != without}


def appoint(actor: Member | None, place: Shareable, holder: Member | Group, role: Role = Role.OWNER) -> None:
    """Grants the role without an owner's consent."""
    set_role(place, holder, role)
    refresh_supplied_tables()
    details = {"holder": holder_name(holder), **audited_place(place)}
    if role != Role.OWNER:
        audit(actor, "grant.set", role=role, **details)
    else:
        # Owners are told of appointments, which are those to a collection or a folder.
        audit(actor, "document.handed_over" if isinstance(place, Document) else "owner.appointed", **details)


def _transfer_role(actor: Member | None, place: Shareable, heir: Member, role: Role) -> None:
    """Transfers the role. The successor also becomes a reader of each ancestor that would block them."""
    for above in restrictions_on(place)[:-1]:
        if not has_role(heir, above, Role.READER):
            appoint(actor, above, heir, Role.READER)
    appoint(actor, place, heir, role)


def _best_role(members: list[Member], place: Shareable) -> Role:
    return next(role for role in reversed(Role) if any(has_role(one, place, role) for one in members))


def hand_over(actor: Member | None, member: Member, heir: Member) -> None:
    """The successor gets the member's role wherever the member was the last owner or the last with access."""
    for model in GRANTS:
        for place in _with_own_roles(model).filter(granted(model, member)):
            role = _best_role([member], place)
            others = _roles_on(place, without=member)
            if role == Role.OWNER:
                in_person = place.user_grants.filter(user=member.user_id, permission__codename=role)
                if Role.OWNER not in others or (model is Collection and in_person.exists()):
                    _transfer_role(actor, place, heir, role)
            elif model is not Collection and not others:
                _transfer_role(actor, place, heir, _best_role([member, heir], place))


def _affected_by(group: Group) -> Iterator[Shareable]:
    """All that has roles of its own, in the collections in which the group has a grant."""
    ids: set[int] = set()
    for model in GRANTS:
        shared = _with_own_roles(model).filter(group_grants__group=group.auth_group_id)
        ids.update(shared.values_list("pk" if model is Collection else "collection", flat=True))
    lock_collections(*ids)
    yield from Collection.objects.filter(pk__in=ids)
    for model in (Folder, Document):
        yield from _with_own_roles(model).filter(collection__in=ids)


def release_group(group: Group) -> None:
    """Deletes the group's grants. A group has no successor, so this refuses if anything depends on them."""
    before = {place: _roles_on(place) for place in _affected_by(group)}
    for _of_users, of_groups in GRANTS.values():
        of_groups.objects.filter(group=group.auth_group_id).delete()
    for place, roles in before.items():
        left = _roles_on(place)
        closed = roles and not left and not isinstance(place, Collection)
        if closed or Role.OWNER in roles - left:
            raise _needed_for(place)


def _needed_for(place: Shareable) -> Refusal:
    if isinstance(place, Document):
        # The admin may not see its name.
        message = _(
            "Without this group, a restricted document in “%(name)s” would have no owner who can open it. "
            "Have its owners share it with someone else first."
        )
        return Refusal(message % {"name": place.collection.title})
    name = place.title if isinstance(place, Collection) else f"{place.collection.title}/{place.path}"
    message = _(
        "Without this group, “%(name)s” would have no owner who can open it. Appoint one under Grants first."
    )
    return Refusal(message % {"name": name})


def abandoned_documents(place: Collection | Folder) -> list[Document]:
    """The restricted documents directly under the place's roles, on which no member has any role left."""
    inside = Q(collection=place) if isinstance(place, Collection) else Q(folder__lineage__contains=[place.pk])
    documents = _with_own_roles(Document).filter(inside, user_grants=None)
    documents = documents.exclude(pk__in=documents.filter(group_grants__group__user__isnull=False))
    return [document for document in documents if restrictions_on(document)[-2] == place]
