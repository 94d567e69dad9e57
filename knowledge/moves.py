"""Moves and renames documents and folders, but never anything that the actor may not edit."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Func, IntegerField, Max, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Concat, Substr
from django.utils.translation import gettext as _

from knowledge.models import Collection, Document, Folder, Role
from knowledge.paths import check_length, clean_path
from knowledge.permissions import granted, has_role, restrictions_on
from knowledge.scope import Scope, not_available
from knowledge.sharing import all_editable, lock_collections, reload, require_listed, require_role
from knowledge.source_lock import require_not_synced
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member

# Hooks for higher-level apps that store paths. They get the arguments of `moving_folders`, and may refuse.
around_folder_moves: list[
    Callable[[Member | None, Collection, Mapping[str, str]], AbstractContextManager[None]]
] = []


@contextmanager
def moving_folders(actor: Member | None, collection: Collection, moves: Mapping[str, str]) -> Iterator[None]:
    """Wraps the change of the documents' paths. `moves` has each folder's new path by its old one."""
    with ExitStack() as stack:
        for hook in around_folder_moves if moves else []:
            stack.enter_context(hook(actor, collection, moves))
        yield


def parent_of(target: Folder | Document) -> Folder:
    if parent := target.parent if isinstance(target, Folder) else target.folder:
        return parent
    raise Refusal(_("The top folder cannot be moved. Rename the collection instead."))


def destinations(member: Member, target: Folder | Document) -> list[Folder]:
    """The folders that the member may write to, except the target and those inside it."""
    scope = Scope.for_member(member)
    listed = scope.folders().filter(collection__listed=True, collection__datasets=target.collection.datasets)
    listed = listed.filter(collection__source=None).select_related("collection")
    folders = list(listed.order_by("collection__title", "collection_id", "path"))
    restricted = {folder.pk for folder in folders if folder.restricted}
    own_folders = set(listed.filter(granted(Folder, member, Role.EDITOR)).values_list("pk", flat=True))
    editable = scope.collections().filter(granted(Collection, member, Role.EDITOR))
    own_collections = set(editable.values_list("pk", flat=True))

    def may_edit(folder: Folder) -> bool:
        nearest = next((pk for pk in reversed(folder.lineage) if pk in restricted), None)
        return folder.collection_id in own_collections if nearest is None else nearest in own_folders

    itself = target.pk if isinstance(target, Folder) else None
    return [folder for folder in folders if may_edit(folder) and itself not in folder.lineage]


def _require_owner_to_cross(actor: Member, target: Folder | Document, into: Folder) -> None:
    """A move across a restriction needs an owner, since it changes who can read the target."""
    before, after = restrictions_on(parent_of(target)), restrictions_on(into)
    left = [place for place in before if place not in after]
    if before != after and not all(has_role(actor, place, Role.OWNER) for place in [target, *left]):
        message = _("This move changes who can read “%(name)s”, so only an owner can make it.")
        raise Forbidden(message % {"name": target.name})


def _require_free(actor: Member, into: Folder, path: str, name: str) -> None:
    def holds(scope: Scope) -> bool:
        here = {"collection_id": into.collection_id, "path": path}
        return scope.folders().filter(**here).exists() or scope.documents().filter(**here).exists()

    if holds(Scope.for_member(actor)):
        raise Refusal(_("“%(name)s” exists there already. Choose another name.") % {"name": name})
    if holds(Scope.for_system(into.collection)):
        raise not_available(name)


def _move_folder(actor: Member, folder: Folder, into: Folder, path: str) -> None:
    if folder.pk in into.lineage:
        raise Refusal(_("A folder cannot be moved into itself."))
    inside = Scope.for_system(folder.collection).narrow(folder=folder)
    if not all_editable(actor, inside):
        message = _("Only someone who may edit everything in “%(name)s” can move or rename it.")
        raise Forbidden(message % {"name": folder.name})
    size = Max(Func("path", function="octet_length", output_field=IntegerField()))
    longest = max(rows.aggregate(size=size)["size"] or 0 for rows in (inside.folders(), inside.documents()))
    check_length(longest + len(path.encode()) - len(folder.path.encode()))
    moved = {
        "collection_id": into.collection_id,
        "path": Concat(Value(path), Substr("path", len(folder.path) + 1), output_field=TextField()),
    }
    inside.documents().update(**moved)
    lineage = RawSQL("%s::bigint[] || lineage[%s::int:]", [into.lineage, len(folder.lineage)])
    inside.folders().update(lineage=lineage, **moved)
    Folder.objects.filter(pk=folder.pk).update(parent=into)


@transaction.atomic
def move(
    *, actor: Member, target: Folder | Document, into: Folder | None = None, name: str | None = None
) -> None:
    """Grants and restrictions go along. `into` may lie in another collection. Updates `target`."""
    lock_collections(target.collection_id, (into or target).collection_id)
    reload(target)
    require_role(actor, target, Role.EDITOR)
    require_listed(target)
    parent = parent_of(target)
    into = into or parent
    reload(into)
    require_role(actor, into, Role.EDITOR)
    require_listed(into)
    require_not_synced(target.collection_id)
    require_not_synced(into.collection_id)
    if into.collection.datasets != target.collection.datasets:
        raise Refusal(
            _("Nothing moves between a dataset collection and a document collection. Upload it there.")
        )
    name = target.name if name is None else clean_path(name.strip())
    if not name or "/" in name:
        raise Refusal(_("Enter a name without slashes."))
    if into == parent and name == target.name:
        return
    path = clean_path(f"{into.path}/{name}")
    _require_owner_to_cross(actor, target, into)
    _require_free(actor, into, path, name)
    details: dict[str, Any] = {"collection": target.collection.name, "to": into.collection.name}
    if isinstance(target, Folder):
        with moving_folders(actor, target.collection, {target.path: path}):
            _move_folder(actor, target, into, path)
        audit(actor, "folder.moved", folder=target.pk, **details)
    else:
        target.collection, target.folder, target.path = into.collection, into, path
        target.save(update_fields=["collection", "folder", "path"])
        audit(actor, "document.moved", document=target.pk, **details)
    refresh_supplied_tables()
    reload(target)
