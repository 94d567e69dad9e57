"""Adds documents to an extraction, and schedules them for an answer."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from extraction.facts import Facts
from extraction.llm.proved import has_topic, open_columns
from extraction.models import Answer, Entry, Extraction, KeptReading
from extraction.pipeline.estimates import FIRST_GUESS, expected_seconds, measured_pace, weight
from extraction.pipeline.read_jobs import READ, READ_BUILTIN, REUSE, SETTLE
from extraction.pipeline.readers import Reader
from extraction.planning.selection import Candidate
from extraction.run_data import Progress, ReadingData
from jobs.events import emit
from jobs.models import Run
from jobs.runs import add_jobs
from knowledge.failures import failure_of
from knowledge.models import Content
from knowledge.seen_documents import record_seen

# How many cached readings one job stores, in short documents. It holds the run's lock meanwhile.
REUSED_AT_ONCE = 40
# The same for documents that the built-in reader reads. A small request is still spread over many jobs.
READ_AT_ONCE = 40
FEWEST_JOBS = 8
ENTERED_AT_ONCE = 1000


def waiting_entries(extraction: Extraction) -> QuerySet[Entry]:
    return extraction.entries.filter(state=Entry.State.WAITING, superseded=False).order_by("position", "pk")


def enter(
    *, answer: Answer, extraction: Extraction, candidates: Iterable[tuple[int, Candidate]], in_full: set[int]
) -> list[int]:
    """Make entries at these positions. A document that cannot be read is at once reported by this answer."""
    ids, rest = [], iter(candidates)
    while placed := list(islice(rest, ENTERED_AT_ONCE)):
        contents = Content.objects.in_bulk([each.content for _position, each in placed if not each.ready])
        entries = []
        for position, candidate in placed:
            entry = Entry(extraction=extraction, document_id=candidate.document, content_id=candidate.content)
            entry.position, entry.recheck = position, candidate.recheck
            entry.in_full, entry.unjudged = candidate.content in in_full, list(candidate.unjudged)
            if not candidate.ready:
                _report_unreadable(entry, answer, contents)
            entries.append(entry)
        ids += [entry.pk for entry in Entry.objects.bulk_create(entries)]
    return ids


def _report_unreadable(entry: Entry, answer: Answer, contents: Mapping[int, Content]) -> None:
    failure = failure_of(contents[entry.content_id])
    entry.state = Entry.State.FAILED if failure else Entry.State.SKIPPED
    entry.reason = failure or _("It is still being imported.")
    entry.answer = answer
    answer.documents += 1


@dataclass
class Workload:
    """Entries, split into those that must be read and those with a cached reading."""

    reader: Reader
    documents: list[int] = field(default_factory=list)
    # Each entry with its weight.
    fresh: list[tuple[int, float]] = field(default_factory=list)
    load: float = 0
    # The plan has a question that only a model can answer, even where the rules prove the rows.
    is_open: bool = False
    # The same by key.
    kept: dict[str, list[tuple[int, float]]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, extraction: Extraction, entries: QuerySet[Entry], reader: Reader) -> "Workload":
        how = ("recheck", "in_full", "unjudged")
        keys = {
            (recheck, in_full, *texts): reader.key(
                extraction.plan, recheck=recheck, in_full=in_full, unjudged=texts
            )
            for recheck, in_full, texts in entries.values_list(*how).order_by().distinct()
        }
        readings = KeptReading.objects.filter(key__in=keys.values(), content__in=entries.values("content_id"))
        known = set(readings.values_list("content_id", "key"))
        plan, has_instructions = extraction.plan, bool(reader.settings.instructions.strip())
        plan = plan.model_copy(update={"columns": plan.columns_to_read})
        workload = cls(
            reader, is_open=has_topic(plan) or bool(open_columns(plan, has_instructions=has_instructions))
        )
        wanted = ("pk", "document_id", "content_id", "content__characters", "state", *how)
        for pk, document, content, characters, state, recheck, in_full, texts in entries.values_list(*wanted):
            workload.documents.append(document)
            own, key = weight(characters, reader.settings), keys[(recheck, in_full, *texts)]
            if (content, key) in known and state == Entry.State.WAITING:
                workload.kept[key].append((pk, own))
            else:
                workload.fresh.append((pk, own))
                workload.load += own
        return workload

    def estimate(self, facts: Facts) -> bool:
        """Put the expected time into the facts. False if it rests on no measurement."""
        reader = self.reader
        measured = measured_pace(reader)
        facts.reader, facts.with_model = reader.name, reader.is_model
        facts.pace = measured or FIRST_GUESS[reader.is_model]
        facts.lanes = reader.settings.concurrent_calls if reader.is_model else 1
        facts.expected_seconds = expected_seconds(self.load, facts.pace, facts.lanes)
        return measured is not None or not self.fresh

    @property
    def entries(self) -> list[int]:
        return [pk for entries in (self.fresh, *self.kept.values()) for pk, _own in entries]


def _batches(entries: list[tuple[int, float]], most: float) -> Iterator[list[int]]:
    batch: list[int] = []
    load = 0.0
    for pk, own in entries:
        if batch and load + own > most:
            yield batch
            batch, load = [], 0.0
        batch.append(pk)
        load += own
    yield from [batch] if batch else []


def announce(*, run: Run, facts: Facts, total: int, measured: bool, deadline: float = 0) -> None:
    """Emits the event that starts the run's document count and says what will be read."""
    ReadingData.of(run).progress = Progress(total=total, deadline=deadline)
    if total:
        seconds = facts.expected_seconds
        emit(run, "extraction_begun", done=0, total=total, seconds=seconds, measured=measured)


def schedule_entries(*, run: Run, answer: Answer, workload: Workload) -> None:
    """Schedules the workload's entries to be read for this answer."""
    ids = workload.entries
    Entry.objects.filter(pk__in=ids).update(answer=answer)
    answer.documents += len(ids)
    record_seen(run, workload.documents)
    add_reading_jobs(run, workload)


def add_reading_jobs(run: Run, workload: Workload) -> None:
    reader, progress = workload.reader, ReadingData.of(run).progress
    progress.began = time.time()
    # Otherwise the time to reuse many cached readings would be measured as slow reading.
    progress.load = workload.load if len(workload.fresh) * 2 >= len(workload.documents) else 0
    progress.reader = {"name": reader.name, "context_tokens": reader.context_tokens}
    for key, entries in workload.kept.items():
        add_jobs(run, REUSE, ({"key": key, "entries": batch} for batch in _batches(entries, REUSED_AT_ONCE)))
    if reader.is_model and (workload.is_open or len(workload.fresh) < READ_AT_ONCE):
        add_jobs(run, READ, ({"entry": pk} for pk, _own in workload.fresh))
    else:
        batches = _batches(workload.fresh, min(READ_AT_ONCE, workload.load / FEWEST_JOBS))
        add_jobs(run, SETTLE if reader.is_model else READ_BUILTIN, ({"entries": batch} for batch in batches))
