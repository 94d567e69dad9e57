"""Records a source's listing in the item table. No document changes here."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from knowledge.sources.models import DAY, Item, Source
from knowledge.sources.problems import SourceProblem

_LISTED = ["parent_key", "name", "is_folder", "size", "version", "metadata", "marks", "problem"]


@dataclass
class SourceListing:
    items: list[Item] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    # The keys of items whose permissions have changed.
    reshared: set[str] = field(default_factory=set)
    cursor: str = ""
    is_last: bool = True
    # Whether this starts a full listing, after which items that were never listed count as deleted.
    starts_over: bool = False


def files_of(source: Source) -> QuerySet[Item]:
    return source.items.filter(is_folder=False, gone=False).exclude(version="")


def _ask_again_below(source: Source, folders: set[str]) -> None:
    done: set[str] = set()
    while folders := folders - done:
        done |= folders
        children = source.items.filter(parent_key__in=folders)
        children.update(asked_at=None)
        folders = set(children.filter(is_folder=True).values_list("key", flat=True))


def record_listing(source: Source, listing: SourceListing) -> None:
    if listing.starts_over:
        source.round += 1
        source.listing_all_since = source.round
    if source.has_permissions:
        # A folder's children are not listed when it moves or is shared, though their permissions change.
        folders = {item.key: item.parent_key for item in listing.items if item.is_folder}
        before = source.items.filter(key__in=folders).values_list("key", "parent_key")
        changed = {key for key, parent in before if parent != folders[key] or key in listing.reshared}
        _ask_again_below(source, changed)
    for item in listing.items:
        item.source, item.listed_in = source, source.round
    Item.objects.bulk_create(
        listing.items,
        batch_size=500,
        update_conflicts=True,
        unique_fields=["source", "key"],
        update_fields=[*_LISTED, "listed_in", "gone", "asked_at"],
    )
    source.items.filter(key__in=listing.gone).update(gone=True)
    source.cursor = listing.cursor
    source.save(update_fields=["cursor", "round", "listing_all_since", "drive_id", "site_url"])


def end_listing(source: Source, *, allow_empty: bool, began: datetime) -> None:
    since, source.listing_all_since = source.listing_all_since, None
    if since is not None:
        files = files_of(source)
        if not allow_empty and files.exists() and not files.filter(listed_in__gte=since).exists():
            raise SourceProblem("empty")
        source.items.filter(listed_in__lt=since).update(gone=True)
        source.save(update_fields=["listing_all_since"])
    # The delta feed misses some permission changes. So refetch a file's permissions if they would be more
    # than a day old at the next sync, but at most once per sync.
    too_old = timezone.now() + source.confirmation_interval - DAY
    source.items.filter(asked_at__lt=min(too_old, began)).update(asked_at=None)
