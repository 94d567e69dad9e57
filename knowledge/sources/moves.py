"""Applies a source's deletions and moves to its collection, in one transaction."""

from collections import Counter, defaultdict
from typing import Any

from knowledge.documents import ensure_folder, remove_documents
from knowledge.metadata.values import set_source_metadata
from knowledge.models import GRANTS, Document, Folder
from knowledge.moves import moving_folders
from knowledge.paths import LONGEST_PATH_BYTES, clean_path
from knowledge.scope import Scope
from knowledge.sources.models import Item, Source
from knowledge.sources.restrictions import note_suspects
from tenants.errors import Refusal


def _path_below(above: str, name: str) -> str | None:
    try:
        name = clean_path(name.replace("\\", "_").replace("/", "_"))
        return clean_path(f"{above}/{name}") if name else None
    except Refusal:
        return None


def _places(items: list[Item]) -> tuple[dict[int, str], set[int]]:
    """The path of each item that can have one, and the items that have gone, alone or with a folder."""
    children = defaultdict(list)
    # If two names normalise to the same path, the item that already has the path keeps it.
    for item in sorted(items, key=lambda item: (item.path is None, item.pk)):
        children[item.parent_key].append(item)
    paths: dict[int, str] = {}
    gone, taken = {item.pk for item in items if item.gone}, set()
    waiting: list[tuple[Item, str | None]] = [(top, "") for top in children[""]]
    while waiting:
        item, path = waiting.pop()
        if path is not None and item.pk not in gone:
            paths[item.pk] = path
        for child in children[item.key]:
            if item.pk in gone:
                gone.add(child.pk)
            below = None if path is None or child.pk in gone else _path_below(path, child.name)
            waiting.append((child, None if below in taken else below))
            taken.add(below)
    return paths, gone


def _carry_restrictions(source: Source, moves: dict[str, str], staying: set[str]) -> None:
    """A folder that was restricted by hand stays so under its new name."""
    carried: list[tuple[str, list[Any]]] = []
    for folder in Scope.for_system(source.collection).folders().filter(restricted=True):
        parts = folder.path.split("/")
        above = ("/".join(parts[:depth]) for depth in range(len(parts), 0, -1))
        if old := next((path for path in above if path in moves), None):
            grants = [row for table in GRANTS[Folder] for row in table.objects.filter(content_object=folder)]
            carried.append((moves[old] + folder.path[len(old) :], grants))
            if folder.path not in staying:
                _set_grants(folder, None)
    for path, grants in carried:
        if len(path.encode()) <= LONGEST_PATH_BYTES:
            _set_grants(ensure_folder(actor=None, collection=source.collection, path=path), grants)


def _set_grants(folder: Folder, grants: list[Any] | None) -> None:
    Folder.objects.filter(pk=folder.pk).update(restricted=grants is not None)
    for table in GRANTS[Folder]:
        table.objects.filter(content_object=folder).delete()
    for grant in grants or []:
        grant.pk, grant.content_object = None, folder
        grant.save()


def _move_documents(source: Source, moved: dict[int, Item], paths: dict[int, str]) -> int:
    documents = Document.objects.filter(source_copy__item__in=moved).select_related("source_copy")
    targets = {}
    for document in documents:
        item = moved[document.source_copy.item_id]
        path = paths[item.pk] + document.path[len(item.path or "") :]
        if len(path.encode()) > LONGEST_PATH_BYTES:
            remove_documents(Document.objects.filter(pk=document.pk))
            source.items.filter(pk=item.pk).update(stored_version="")
            continue
        targets[document] = path
        # Use temporary paths first, since two files may have swapped names. No real path starts with "/".
        document.path = f"/{document.pk}"
    Document.objects.bulk_update(targets, ["path"], batch_size=500)
    folders: dict[str, Folder] = {}
    for document, path in targets.items():
        if (above := path.rpartition("/")[0]) not in folders:
            folders[above] = ensure_folder(actor=None, collection=source.collection, path=above)
        document.path, document.folder = path, folders[above]
    Document.objects.bulk_update(targets, ["path", "folder"], batch_size=500)
    for document in targets:
        set_source_metadata(document=document, values=moved[document.source_copy.item_id].metadata)
    return len(targets)


def remove_empty_folders(source: Source) -> None:
    """One that was restricted by hand stays, so that files which come back to it are not open to all."""
    folders = Scope.for_system(source.collection).folders()
    needed = folders.filter(pk__in=Scope.for_system(source.collection).documents().values("folder"))
    if not source.has_permissions:
        needed |= folders.filter(restricted=True)
    kept = {pk for lineage in needed.values_list("lineage", flat=True) for pk in lineage}
    folders.exclude(path="").exclude(pk__in=kept).delete()


def arrange(source: Source) -> Counter[str]:
    items = list(source.items.only("source", "key", "parent_key", "name", "gone", "path", "is_folder"))
    paths, gone = _places(items)
    placeless = [item.pk for item in items if item.pk not in paths]
    changed = [item for item in items if item.pk in paths and item.path != paths[item.pk]]
    if not source.has_permissions:
        note_suspects(source, placeless)
    if not (placeless or changed):
        return Counter()
    doomed = Document.objects.filter(source_copy__item__in=placeless)
    counts = Counter(deleted=doomed.count())
    remove_documents(doomed)
    source.items.filter(pk__in=gone).delete()
    source.items.filter(pk__in=placeless).update(path=None, stored_version="", problem="no_place")

    moves = {item.path: paths[item.pk] for item in changed if item.path is not None}
    if moves and not source.has_permissions:
        _carry_restrictions(source, moves, set(paths.values()))
    moved = source.items.filter(is_folder=False).in_bulk([item.pk for item in changed if item.path])
    of_folders = {item.path: paths[item.pk] for item in changed if item.path and item.is_folder}
    with moving_folders(None, source.collection, of_folders):
        counts["moved"] = _move_documents(source, moved, paths)
    for item in changed:
        item.path = paths[item.pk]
    Item.objects.bulk_update(changed, ["path"], batch_size=500)
    source.items.filter(problem="no_place").exclude(path=None).update(problem="")
    remove_empty_folders(source)
    return counts
