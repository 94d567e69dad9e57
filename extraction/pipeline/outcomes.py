"""Saves documents' states, rows and events, and caches their readings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection
from pydantic import BaseModel

from extraction.models import Entry, KeptReading, Row
from extraction.notes import word_note
from extraction.records import Note
from extraction.run_data import ExtractionData
from jobs.events import emit
from jobs.models import Run
from tenants.storable import without_nul

# With these locks, a deletion either waits and then removes the new rows, or is skipped here.
_STILL_WAITING = """
SELECT entry.id FROM extraction_entry entry
JOIN knowledge_document document ON document.id = entry.document_id
JOIN knowledge_content content ON content.id = entry.content_id
WHERE entry.id = ANY(%s) AND entry.state = 'waiting'
ORDER BY document.id FOR KEY SHARE OF document, content
"""


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    # A `Reading` as `storable` gives it; None if the document failed.
    reading: dict[str, Any] | None = None
    reason: str = ""
    # The cache key for a new reading.
    key: str = ""


def storable(value: BaseModel) -> dict[str, Any]:
    """Compact, and without the NUL characters that a model may send and PostgreSQL refuses."""
    data: dict[str, Any] = json.loads(without_nul(value.model_dump_json(exclude_defaults=True)))
    return data


def lock_waiting(entries: Sequence[Entry]) -> set[int]:
    """Locks the entries that are still waiting against deletion until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute(_STILL_WAITING, [[entry.pk for entry in entries]])
        return {row[0] for row in cursor.fetchall()}


def _fields(outcome: Outcome) -> dict[str, Any]:
    if outcome.reading is None:
        return {"state": Entry.State.FAILED, "reason": outcome.reason}
    rest = dict(outcome.reading)
    count = len(rest.pop("records", ()))
    fields = {"reading_data": rest, "row_count": count, "partial": rest.get("partial", False)}
    if skipped := rest.get("skipped"):
        return {**fields, "state": Entry.State.SKIPPED, "reason": word_note(Note.model_validate(skipped))}
    return {**fields, "state": Entry.State.ROWS if count else Entry.State.NO_ROWS}


def record_outcomes(*, run: Run, outcomes: Sequence[Outcome]) -> None:
    waiting = lock_waiting([outcome.entry for outcome in outcomes])
    progress = ExtractionData.of(run).progress
    rows, kept = [], []
    for outcome in outcomes:
        entry, reading = outcome.entry, outcome.reading or {}
        if entry.pk not in waiting:
            continue
        fields = _fields(outcome)
        Entry.objects.filter(pk=entry.pk).update(**fields)
        rows += [
            Row(entry=entry, answer_id=entry.answer_id, number=number, record_data=record)
            for number, record in enumerate(reading.get("records", ()))
        ]
        if outcome.key:
            kept.append(KeptReading(content_id=entry.content_id, key=outcome.key, reading_data=reading))
            progress.strikes = []
        progress.done += 1
        progress.failed += outcome.reading is None
        emit(
            run,
            "document_extracted",
            document=entry.document_id,
            state=fields["state"],
            rows=fields.get("row_count", 0),
            done=progress.done,
            total=progress.total,
        )
    Row.objects.bulk_create(rows, batch_size=1000)
    KeptReading.objects.bulk_create(kept, ignore_conflicts=True)
