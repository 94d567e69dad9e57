"""Saves documents' states, rows and events, and caches their readings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection
from pydantic import BaseModel

from extraction.models import Entry, Extraction, KeptReading, Row
from extraction.notes import word_note
from extraction.pipeline import column_merge
from extraction.pipeline.column_plans import changed_columns, whole_reading
from extraction.pipeline.destinations import destination_of
from extraction.plan import Plan
from extraction.records import Note, Reading
from extraction.run_data import ReadingData
from jobs.events import emit
from jobs.models import Run
from tenants.storable import without_nul

# With these locks, a deletion either waits and then removes the new rows, or is skipped here.
_STILL_WAITING = """
SELECT entry.id FROM extraction_entry entry
JOIN knowledge_document document ON document.id = entry.document_id
JOIN knowledge_content content ON content.id = entry.content_id
WHERE entry.id = ANY(%s) AND (entry.state = 'waiting' OR entry.unread_columns <> '{}')
ORDER BY document.id FOR KEY SHARE OF document, content
"""
_UPDATE_ENTRIES = """
UPDATE extraction_entry entry
SET state = new.state, reason = new.reason, reading_data = new.reading_data, row_count = new.row_count,
    partial = new.partial, unread_columns = new.unread_columns
FROM jsonb_to_recordset(%s::jsonb) AS new(
    id bigint, state text, reason text, reading_data jsonb, row_count int, partial bool, unread_columns text[]
)
WHERE entry.id = new.id AND entry.id = ANY(%s)
"""
_UPDATE_ROWS = """
UPDATE extraction_row row SET record_data = new.record
FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY AS new(record, place)
WHERE row.entry_id = %s AND row.number = new.place - 1
"""
# In a longer run, one event stands for all the documents of a job.
MOST_SINGLE_EVENTS = 50


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    # A `Reading` as `storable` gives it; None if it failed. Rows take only their unread columns from it.
    reading: dict[str, Any] | None = None
    reason: str = ""
    # The cache key for a new reading.
    key: str = ""
    # It was read just now, and not taken from the cache.
    fresh: bool = False


def storable(value: BaseModel) -> dict[str, Any]:
    """Compact, and without the NUL characters that a model may send and PostgreSQL refuses."""
    data: dict[str, Any] = json.loads(without_nul(value.model_dump_json(exclude_defaults=True)))
    return data


def lock_waiting(entries: Sequence[Entry]) -> set[int]:
    """Locks the entries that are still waiting against deletion until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute(_STILL_WAITING, [[entry.pk for entry in entries]])
        return {row[0] for row in cursor.fetchall()}


def _fields(reading: dict[str, Any] | None, reason: str) -> dict[str, Any]:
    if reading is None:
        return {"state": Entry.State.FAILED, "reason": reason, "row_count": 0, "partial": False}
    rest = dict(reading)
    count = len(rest.pop("records", ()))
    fields = {"reading_data": rest, "row_count": count, "partial": rest.get("partial", False)}
    if skipped := rest.get("skipped"):
        return {**fields, "state": Entry.State.SKIPPED, "reason": word_note(Note.model_validate(skipped))}
    return {**fields, "state": Entry.State.ROWS if count else Entry.State.NO_ROWS, "reason": ""}


def _plans(run: Run, entry: Entry) -> tuple[Plan | None, list[str]]:
    """A saved table's present plan, and the columns in which it has changed since the job began."""
    followed = ReadingData.of(run).plan
    if followed is None:
        return None, []
    plan = Extraction.objects.get(pk=entry.extraction_id).plan
    return plan, changed_columns(Plan.model_validate(followed), plan)


def _merge_columns(outcome: Outcome, plan: Plan, outdated: list[str]) -> dict[str, Any]:
    """Into the rows as they are now, since a column may have been renamed or removed meanwhile."""
    entry = Entry.objects.get(pk=outcome.entry.pk)
    unread = [column.name for column in plan.columns_to_read if column.name in entry.unread_columns]
    names = [name for name in unread if name in outcome.entry.unread_columns and name not in outdated]
    old = whole_reading(entry)
    if outcome.reading is None:
        reading = storable(column_merge.failed(old, names, outcome.reason))
    else:
        reading = storable(column_merge.merged(old, Reading.model_validate(outcome.reading), names, plan))
    with connection.cursor() as cursor:
        cursor.execute(_UPDATE_ROWS, [json.dumps(reading.get("records", [])), entry.pk])
    return _fields(reading, "") | {"unread_columns": [name for name in unread if name not in names]}


def record_outcomes(*, run: Run, outcomes: Sequence[Outcome]) -> None:
    with destination_of(run).storing(run, [outcome.entry.pk for outcome in outcomes]):
        waiting = lock_waiting([outcome.entry for outcome in outcomes])
        if outcomes := [outcome for outcome in outcomes if outcome.entry.pk in waiting]:
            _announce(run, outcomes, _store(run, outcomes))


def _store(run: Run, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    plan, outdated = _plans(run, outcomes[0].entry)
    updates, rows, cached = [], [], []
    for outcome in outcomes:
        entry, records = outcome.entry, (outcome.reading or {}).get("records", ())
        if plan and entry.state != Entry.State.WAITING:
            updates.append({"id": entry.pk, **_merge_columns(outcome, plan, outdated)})
            continue
        unread = outdated if records else []
        updates.append({"id": entry.pk, "unread_columns": unread, **_fields(outcome.reading, outcome.reason)})
        rows += [
            Row(entry=entry, answer_id=entry.answer_id, number=number, record_data=record)
            for number, record in enumerate(records)
        ]
        if outcome.key:
            cached.append(
                KeptReading(content_id=entry.content_id, key=outcome.key, reading_data=outcome.reading)
            )
    with connection.cursor() as cursor:
        cursor.execute(_UPDATE_ENTRIES, [without_nul(json.dumps(updates)), [each["id"] for each in updates]])
    Row.objects.bulk_create(rows, batch_size=1000)
    KeptReading.objects.bulk_create(cached, ignore_conflicts=True)
    return updates


def _announce(run: Run, outcomes: Sequence[Outcome], updates: list[dict[str, Any]]) -> None:
    progress = ReadingData.of(run).progress
    for outcome, fields in zip(outcomes, updates, strict=True):
        if outcome.fresh:
            progress.strikes = []
        progress.done += 1
        progress.failed += outcome.reading is None
        if progress.total <= MOST_SINGLE_EVENTS or outcome is outcomes[-1]:
            emit(
                run,
                "document_extracted",
                document=outcome.entry.document_id,
                state=fields["state"],
                rows=fields["row_count"],
                done=progress.done,
                total=progress.total,
            )
