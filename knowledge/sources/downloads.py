"""Stores a downloaded file as its item's document, or documents for a ZIP file."""

from collections import Counter
from dataclasses import dataclass
from typing import IO

from jobs.models import Run
from knowledge.archives import is_archive
from knowledge.documents import remove_documents
from knowledge.imports import import_files
from knowledge.metadata.values import set_source_metadata
from knowledge.models import Document
from knowledge.sources.access import grant_items
from knowledge.sources.models import Copy, Item, Source
from knowledge.sources.restrictions import restrict_suspect, restrictions_of_originals
from parsing.errors import Unreadable


@dataclass
class Fetched:
    item: Item
    # Its bytes, or why they are refused, or None if they could not be had.
    file: IO[bytes] | Unreadable | None

    def open(self) -> IO[bytes]:
        if isinstance(self.file, Unreadable):
            raise self.file
        assert self.file
        self.file.seek(0)
        return self.file


def _owner(path: str, items: dict[str, Item]) -> Item:
    """The members of a ZIP file lie below its path."""
    while path and path not in items:
        path = path.rpartition("/")[0]
    return items[path]


def store(run: Run, source: Source, batch: list[Fetched]) -> Counter[str]:
    files = [(one.item.path or "", one.open) for one in batch if one.file is not None]
    items = {one.item.path or "": one.item for one in batch if one.file is not None}
    earlier = Document.objects.filter(source_copy__item__in=items.values())
    contents = {document.pk: document.incoming_id or document.content_id for document in earlier}
    result = import_files(actor=None, collection=source.collection, files=files, parent=run)
    refused = {_owner(path, items).pk for path, _reason in result.refused}

    counts: Counter[str] = Counter()
    for document in result.documents:
        item = _owner(document.path, items)
        Copy.objects.update_or_create(document=document, defaults={"item": item})
        set_source_metadata(document=document, values=item.metadata)
        if contents.get(document.pk) != (document.incoming_id or document.content_id):
            change = "changed" if document.pk in contents else "added"
            counts[change] += 1
            copied = restrictions_of_originals(source, document, is_new=change == "added")
            restrict_suspect(source, document, [*item.suspicion.get(change, []), *copied])
    left_over = earlier.exclude(pk__in=[one.pk for one in result.documents])
    # A ZIP file that cannot be unpacked is listed under its own path, and its earlier members stay.
    broken = {items[one.path].pk for one in result.documents if one.path in items and is_archive(one.path)}
    left_over = left_over.exclude(source_copy__item__in=refused | broken)
    counts["deleted"] = left_over.count()
    remove_documents(left_over)

    for one in batch:
        item = one.item
        item.problem = "not_fetched" if one.file is None else "not_stored" if item.pk in refused else ""
        item.stored_version = item.stored_version if item.problem else item.version
        item.suspicion = item.suspicion if item.problem else {}
        item.fetched_in = source.round
        item.save(update_fields=["problem", "stored_version", "suspicion", "fetched_in"])
    if source.has_permissions:
        grant_items(source, [one.item.pk for one in batch])
    return counts
