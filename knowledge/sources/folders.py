"""A server folder as a source: compares it with the known items, and recognises what has moved."""

import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote_to_bytes

from knowledge.sources.disk import DiskEntry, entries_below, open_file
from knowledge.sources.listings import SourceListing
from knowledge.sources.models import Item, Source
from knowledge.sources.problems import ItemProblem, SourceProblem
from knowledge.sources.roots import root_above
from parsing.formats.registry import check_size
from tenants.storable import with_gaps_marked

Parts = tuple[str, ...]
_COMPARED = ("parent_key", "name", "version", "marks", "gone")


def _parts(item: Item) -> Parts:
    """A name on disk need not be valid text, so it is kept with percent escapes."""
    return tuple(os.fsdecode(unquote_to_bytes(part)) for part in item.marks["place"])


def _root(source: Source) -> Path:
    if root := root_above(Path(source.location)):
        return root
    raise SourceProblem("not_allowed")


def _recognise_moves(entries: list[DiskEntry], known: dict[Parts, Item]) -> dict[Parts, Item]:
    """Matches each file to a known item: by path, else to a vanished item with the same attributes."""
    found: dict[Parts, Item] = {}

    def pair(
        of_item: Callable[[Parts, Item], Any], of_entry: Callable[[DiskEntry], Any], folders: bool
    ) -> None:
        taken, vanished = {item.key for item in found.values()}, defaultdict(list)
        for parts, item in known.items():
            if item.key not in taken and item.is_folder == folders:
                vanished[of_item(parts, item)].append(item)
        for entry in entries:
            new = entry.parts not in found and entry.is_folder == folders
            if new and (alike := vanished.get(of_entry(entry))):
                found[entry.parts] = alike.pop()

    pair(lambda parts, item: (parts, not item.version), lambda e: (e.parts, bool(e.problem)), False)
    # An inode alone is not enough: inodes are reused after deletion, and some network shares have none.
    pair(
        lambda _, item: (item.marks["inode"], item.size, item.marks["modified"]),
        lambda entry: (entry.inode, entry.size, entry.modified_ns),
        False,
    )
    pair(
        lambda parts, item: (parts[-1], item.size, item.marks["modified"]),
        lambda entry: (entry.parts[-1], entry.size, entry.modified_ns),
        False,
    )
    came_from: dict[Parts, Parts] = {}
    for parts, item in found.items():
        before = _parts(item)
        for up in range(1, min(len(parts), len(before)) if parts != before else 0):
            came_from.setdefault(parts[:-up], before[:-up])
    # First of all, since a new folder may have taken the name of one that was renamed.
    pair(lambda parts, item: (parts, item.marks["inode"]), lambda e: (came_from.get(e.parts), e.inode), True)
    pair(lambda parts, _: parts, lambda entry: entry.parts, True)
    pair(lambda parts, _: parts, lambda entry: came_from.get(entry.parts), True)
    pair(lambda _, item: item.marks["inode"], lambda entry: entry.inode, True)
    return found


def _item(entry: DiskEntry, key: str, parent_key: str) -> Item:
    modified = datetime.fromtimestamp(min(max(entry.modified_ns // 10**9, 0), 2**37), UTC)
    is_file = not (entry.is_folder or entry.problem)
    return Item(
        key=key,
        parent_key=parent_key,
        name=with_gaps_marked(entry.parts[-1]) if entry.parts else "",
        is_folder=entry.is_folder,
        size=entry.size,
        # ctime, because copying tools preserve mtime.
        version=f"{entry.size}:{entry.modified_ns}:{entry.changed_ns}" if is_file else "",
        metadata={"source": "folder", "source_modified": modified.isoformat()},
        marks={
            "place": [quote(os.fsencode(part)) for part in entry.parts],
            "inode": entry.inode,
            "modified": entry.modified_ns,
            "mount": entry.is_mount,
        },
        problem=entry.problem,
    )


class ServerFolder:
    def __init__(self, source: Source) -> None:
        self.source, self.root = source, _root(source)

    def close(self) -> None:
        """Nothing stays open between calls."""

    def listing(self, *, allow_empty: bool) -> SourceListing:
        try:
            entries = entries_below(self.root, Path(self.source.location))
        except OSError:
            raise SourceProblem("no_folder") from None
        known = {_parts(item): item for item in self.source.items.filter(gone=False)}
        for entry in entries:
            before = known.get(entry.parts)
            if before and before.marks["mount"] and not entry.is_mount and not allow_empty:
                entry.problem, entry.is_mount = "not_listed", True
        had_files = any(item.version for item in known.values())
        looks_empty = not any(entry.problem or not entry.is_folder for entry in entries)
        if entries[0].problem or (had_files and looks_empty and not allow_empty):
            raise SourceProblem("empty")
        return self._differences(entries, known)

    def _differences(self, entries: list[DiskEntry], known: dict[Parts, Item]) -> SourceListing:
        closed = {entry.parts for entry in entries if entry.problem == "not_listed"}

        def is_open(parts: Parts) -> bool:
            return not (closed and any(parts[:depth] in closed for depth in range(len(parts))))

        entries = [entry for entry in entries if is_open(entry.parts)]
        known = {parts: item for parts, item in known.items() if is_open(parts)}
        found = _recognise_moves(entries, known)
        keys = {e.parts: found[e.parts].key if e.parts in found else uuid.uuid4().hex for e in entries}
        listing = SourceListing(gone=list({item.key for item in known.values()} - set(keys.values())))
        for entry in entries:
            item = _item(entry, keys[entry.parts], keys[entry.parts[:-1]] if entry.parts else "")
            before = found.get(entry.parts)
            same = before and all(getattr(before, name) == getattr(item, name) for name in _COMPARED)
            if not (before and same) or (entry.is_folder and before.problem != entry.problem):
                listing.items.append(item)
        return listing

    def download(self, item: Item, into: IO[bytes]) -> None:
        above = Path(self.source.location).relative_to(self.root).parts
        try:
            with open_file(self.root, (*above, *_parts(item))) as file:
                check_size(os.fstat(file.fileno()).st_size)
                shutil.copyfileobj(file, into)
        except OSError:
            raise ItemProblem("not_fetched") from None
