"""What follows every change to a table."""

from collections.abc import Collection
from functools import partial

from django.db import transaction
from django.db.models import F

from jobs.notifications import announce
from tables.results.current_updates import update_all, update_entries
from tables.results.models import Table


def topic_of(table_id: int) -> str:
    """What the websockets of the table's open pages listen to."""
    return f"table-{table_id}"


def changed(
    table: Table, *, entries: Collection[int] | None = None, keys: Collection[str] | None = None
) -> None:
    """Call it inside the change's transaction. Without `entries` or row `keys`, any row may have changed."""
    Table.objects.filter(pk=table.pk).update(revision=F("revision") + 1)
    if entries is None and keys is None:
        update_all(table)
    else:
        update_entries(table, entries or [], keys or [])
    transaction.on_commit(partial(announce, topic_of(table.pk), urgent=True))
