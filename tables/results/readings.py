"""Loads an extraction's documents and records as they were read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, overload

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from extraction import models
from extraction.checks.verdict import verdict_of
from extraction.notes import word_note
from extraction.plan import Column
from extraction.records import Note, Reading, Record
from tables.results.formulas import compute
from tables.results.table import DocumentOutcome, Row

BATCH = 2000
ENTRY_FIELDS: tuple[str, ...] = ("document_id", "content_id", "state", "reason", "partial", "reading_data")
ENTRY_FIELDS += ("row_count", "is_new", "unjudged")


def records_in(rows: QuerySet[models.Row]) -> Iterator[tuple[int, int, Record]]:
    """Each with its entry and number."""
    # Pydantic parses the JSON text several times faster than it converts what the driver parsed.
    found = rows.order_by("entry_id", "number").values_list(
        "entry_id", "number", Cast("record_data", TextField())
    )
    return ((entry_id, number, Record.model_validate_json(data)) for entry_id, number, data in found)


class StoredRecords(Sequence[Record]):
    """A document's records. They are loaded as they are used, since there may be half a million."""

    def __init__(self, entry_id: int, count: int, columns: Sequence[Column]) -> None:
        """The computed ones among the columns are worked out too."""
        self._entry_id, self._count, self._columns = entry_id, count, columns

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        numbers = range(self._count)[index]
        if isinstance(numbers, int):
            return self[numbers : numbers + 1][0]
        records = self._load(numbers.start, numbers.stop)[:: numbers.step]
        for record in records if self._columns else []:
            record.cells = compute(self._columns, record.cells)
        return records

    def _load(self, first: int, stop: int) -> list[Record]:
        rows = models.Row.objects.filter(entry_id=self._entry_id, number__gte=first, number__lt=stop)
        return [record for _entry, _number, record in records_in(rows)]

    def __iter__(self) -> Iterator[Record]:
        # Most callers want only the first.
        first, size = 0, 20
        while first < self._count:
            yield from self[first : first + size]
            first, size = first + size, BATCH


def load_records(rows: Iterable[Row], columns: Sequence[Column]) -> None:
    """Loads the records of the rows' documents at once. A long one only if many of its rows are given."""
    counts = Counter(row.document for row in rows)
    wanted = {
        each.entry_id: each for each, count in counts.items() if len(each.records) <= BATCH + 20 * count
    }
    found = defaultdict(list)
    for entry_id, _number, record in records_in(models.Row.objects.filter(entry__in=wanted)):
        record.cells = compute(columns, record.cells)
        found[entry_id].append(record)
    for document in counts:
        document.records = found.get(document.entry_id, document.records)


def entries_with_readings(entry_ids: Collection[int]) -> Iterator[tuple[dict[str, Any], Reading | None]]:
    entries = models.Entry.objects.filter(pk__in=entry_ids).exclude(state=models.Entry.State.WAITING)
    for entry in entries.values("pk", *ENTRY_FIELDS):
        yield entry, Reading.model_validate(entry["reading_data"]) if entry["reading_data"] else None


def outcome_of(
    entry: dict[str, Any], reading: Reading | None, path: str = "", columns: Sequence[Column] = ()
) -> DocumentOutcome:
    """Without its check and its words, which `add_check` gives it."""
    outcome = DocumentOutcome(
        path,
        entry["state"],
        StoredRecords(entry["pk"], entry["row_count"], columns),
        partial=entry["partial"],
        reason=entry["reason"] or None,
        document_id=entry["document_id"],
        entry_id=entry["pk"],
        content_id=entry["content_id"],
        is_new=entry["is_new"],
        unjudged=entry["unjudged"],
    )
    if reading:
        outcome.method, outcome.identity, outcome.parts = reading.method, reading.identity, reading.parts
        outcome.layouts = reading.layouts
    return outcome


def add_check(outcome: DocumentOutcome, reading: Reading | None, notes: list[Note]) -> None:
    """`notes` are those of the verdict on the reading with all its records."""
    check, notes, proofs = verdict_of(reading and reading.model_copy(update={"notes": notes}))
    partly = [_("It was only partly read.")] if outcome.partial else []
    outcome.check = "review" if outcome.partial else check
    outcome.notes, outcome.proofs = [*partly, *map(word_note, notes)], list(map(word_note, proofs))
