"""Saves documents' states, rows and events, and caches their readings."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import connection
from pydantic import BaseModel

from extraction.models import Entry, Extraction
from extraction.notes import word_note
from extraction.pipeline import column_merge
from extraction.pipeline.column_plans import changed_columns, whole_readings
from extraction.pipeline.destinations import destination_of
from extraction.pipeline.reading_json import PackedRecords, ReadingJson
from extraction.plan import Plan
from extraction.records import Note
from extraction.run_data import ReadingData
from jobs.events import emit
from jobs.models import Run
from tenants.long_work import working_through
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
# Each row is given as [entry, number, answer, record]. `bulk_create` takes several times as long.
_INSERT_ROWS = """
INSERT INTO extraction_row (tenant_id, entry_id, number, answer_id, record_data)
SELECT %s, (new->>0)::bigint, (new->>1)::int, (new->>2)::bigint, new->3
FROM jsonb_array_elements(%s::jsonb) new
"""
_UPDATE_ROWS = """
UPDATE extraction_row row SET record_data = new->3 FROM jsonb_array_elements(%s::jsonb) new
WHERE row.entry_id = (new->>0)::bigint AND row.number = (new->>1)::int AND row.entry_id = ANY(%s)
"""
_KEEP = """
INSERT INTO extraction_keptreading (tenant_id, content_id, key, reading_data)
SELECT %s, (new->>0)::bigint, new->>1, new->2 FROM jsonb_array_elements(%s::jsonb) new ON CONFLICT DO NOTHING
"""
_KEEP_PACKED = """
INSERT INTO extraction_keptreading (tenant_id, content_id, key, reading_data, packed_records)
VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
"""
ROWS_AT_ONCE = 1000
# In a longer run, one event stands for all the documents of a job.
MOST_SINGLE_EVENTS = 50


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    # None if it failed. Rows take only their unread columns from it.
    reading: ReadingJson | None = None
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


def _fields(reading: ReadingJson | None, reason: str) -> dict[str, Any]:
    if reading is None:
        return {"state": Entry.State.FAILED, "reason": reason, "row_count": 0, "partial": False}
    rest, count = reading.head, len(reading.records)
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


def _merge_columns(outcomes: Sequence[Outcome], plan: Plan, outdated: list[str]) -> dict[int, dict[str, Any]]:
    """Into the rows as they are now, since a column may have been renamed or removed meanwhile."""
    entries = Entry.objects.in_bulk([outcome.entry.pk for outcome in outcomes])
    earlier, readings, fields = whole_readings(entries.values()), [], {}
    for outcome in outcomes:
        entry, old = entries[outcome.entry.pk], earlier[outcome.entry.pk]
        unread = [column.name for column in plan.columns_to_read if column.name in entry.unread_columns]
        names = [name for name in unread if name in outcome.entry.unread_columns and name not in outdated]
        if outcome.reading is None:
            reading = ReadingJson.of(column_merge.failed(old, names, outcome.reason))
        else:
            reading = ReadingJson.of(column_merge.merged(old, outcome.reading.reading(), names, plan))
        readings.append((entry, reading))
        fields[entry.pk] = _fields(reading, "") | {"unread_columns": [n for n in unread if n not in names]}
    with connection.cursor() as cursor:
        for rows in _rows_as_json(readings):
            cursor.execute(_UPDATE_ROWS, [rows, list(entries)])
    return fields


def _rows_as_json(readings: Sequence[tuple[Entry, ReadingJson]]) -> Iterator[str]:
    rows = (
        f"[{entry.pk},{number},{entry.answer_id or 'null'},{record}]"
        for entry, reading in readings
        for number, record in enumerate(reading.records)
    )
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        yield f"[{','.join(batch)}]"


def record_outcomes(*, run: Run, outcomes: Sequence[Outcome]) -> None:
    with destination_of(run).storing(run, [outcome.entry.pk for outcome in outcomes]):
        waiting = lock_waiting([outcome.entry for outcome in outcomes])
        if outcomes := [outcome for outcome in outcomes if outcome.entry.pk in waiting]:
            _announce(run, outcomes, _store(run, outcomes))


def _store(run: Run, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    plan, outdated = _plans(run, outcomes[0].entry)
    with_rows = [outcome for outcome in outcomes if outcome.entry.state != Entry.State.WAITING]
    with working_through(sum(outcome.entry.row_count for outcome in with_rows)):
        merged = _merge_columns(with_rows, plan, outdated) if plan and with_rows else {}
    updates, readings, cached = [], [], []
    for outcome in outcomes:
        entry, reading = outcome.entry, outcome.reading
        if entry.pk in merged:
            updates.append({"id": entry.pk, **merged[entry.pk]})
            continue
        unread = outdated if reading and reading.records else []
        updates.append({"id": entry.pk, "unread_columns": unread, **_fields(reading, outcome.reason)})
        if reading:
            readings.append((entry, reading))
            cached += [(entry.content_id, outcome.key, reading)] if outcome.key else []
    with connection.cursor() as cursor:
        cursor.execute(_UPDATE_ENTRIES, [without_nul(json.dumps(updates)), [each["id"] for each in updates]])
        for rows in _rows_as_json(readings):
            cursor.execute(_INSERT_ROWS, [run.tenant_id, rows])
    _keep(run, cached)
    return updates


def _keep(run: Run, readings: Sequence[tuple[int, str, ReadingJson]]) -> None:
    """Each with its content and key."""
    short = []
    with connection.cursor() as cursor:
        for content_id, key, reading in readings:
            if isinstance(records := reading.records, PackedRecords):
                head = json.dumps(reading.head | {"count": records.count})
                cursor.execute(_KEEP_PACKED, [run.tenant_id, content_id, key, head, records.data])
            else:
                short.append(f'[{content_id},"{key}",{reading.text()}]')
        if short:
            cursor.execute(_KEEP, [run.tenant_id, f"[{','.join(short)}]"])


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
