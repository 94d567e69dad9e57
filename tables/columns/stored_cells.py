"""Renames a column in a table's stored readings, or takes it out of them."""

from django.db import connection
from django.db.models import F, Func, Value

from extraction.models import Entry, Extraction
from extraction.pipeline.outcomes import storable
from extraction.records import Reading

_CHANGE_ROWS = """
UPDATE extraction_row SET record_data = {}
WHERE entry_id = ANY(%(entries)s) AND record_data #> %(old)s IS NOT NULL
"""
_RENAMED = "jsonb_set(record_data #- %(old)s, %(new)s, record_data #> %(old)s)"
_BATCH = 500


def move_column(extraction: Extraction, old: str, new: str | None) -> None:
    """Without a new name, its cells and the notes on them are deleted. Hold the table's lock."""
    renamed = Func(F("unread_columns"), Value(old), Value(new), function="array_replace")
    removed = Func(F("unread_columns"), Value(old), function="array_remove")
    extraction.entries.filter(unread_columns__contains=[old]).update(
        unread_columns=renamed if new else removed
    )
    ids = list(extraction.entries.filter(reading_data__isnull=False).values_list("pk", flat=True))
    for first in range(0, len(ids), _BATCH):
        batch, entries = ids[first : first + _BATCH], []
        with connection.cursor() as cursor:
            cursor.execute(
                _CHANGE_ROWS.format(_RENAMED if new else "record_data #- %(old)s"),
                {"entries": batch, "old": ["cells", old], "new": ["cells", new]},
            )
        for entry in Entry.objects.filter(pk__in=batch).only("reading_data"):
            reading = Reading.model_validate(entry.reading_data)
            reading.rename_columns({old: new})
            if (data := storable(reading)) != entry.reading_data:
                entry.reading_data = data
                entries.append(entry)
        Entry.objects.bulk_update(entries, ["reading_data"])
