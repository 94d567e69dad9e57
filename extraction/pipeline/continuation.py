"""Continues a thread's extraction: the next rows and part, or some of its documents again."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from extraction.facts import Facts, facts_of
from extraction.models import Answer, Entry, Extraction, Row
from extraction.pipeline.creation import deadline
from extraction.pipeline.entries import Workload, announce, enter, schedule_entries, waiting_entries
from extraction.pipeline.readers import Reader
from extraction.pipeline.visible_rows import readable, rows_of
from extraction.planning.commands import Command
from extraction.planning.selection import Candidate, Resolved
from jobs.models import Run
from knowledge.scope import Scope
from knowledge.seen_documents import record_seen
from parsing.values.text_search import words_of


def held_rows(extraction: Extraction) -> QuerySet[Row]:
    """The rows that no answer has shown yet."""
    return rows_of(extraction.entries.filter(superseded=False), shown_by=None)


def in_turn(rows: QuerySet[Row]) -> QuerySet[Row]:
    """Those of earlier answers first, then in path order."""
    return rows.order_by("entry__answer_id", "entry__document__path", "entry_id", "number")


def live_entries(extraction: Extraction, scope: Scope) -> QuerySet[Entry]:
    return readable(extraction.entries.filter(superseded=False), scope)


def _join(answer: Answer, facts: Facts, extraction: Extraction) -> Facts:
    """Attaches the answer to the extraction, and returns the facts of the previous answer."""
    before = facts_of(extraction.answers.latest("pk"))
    answer.extraction, answer.kind = extraction, Answer.Kind.TABLE
    facts.planner, facts.coverage, facts.outside = before.planner, before.coverage, before.outside
    return before


def _read(run: Run, answer: Answer, facts: Facts, workload: Workload, *, until: float = 0) -> None:
    measured = workload.estimate(facts)
    announce(run=run, facts=facts, total=len(workload.documents), measured=measured, deadline=until)
    schedule_entries(run=run, answer=answer, workload=workload)


def _unread_copy(entry: Entry) -> Entry:
    kept = ("extraction_id", "document_id", "content_id", "position", "in_full", "recheck", "unjudged")
    return Entry(**{name: getattr(entry, name) for name in kept})


def _discard_sample(answer: Answer, extraction: Extraction) -> None:
    """The first part starts at document 1. The sample's readings are cached, so they cost nothing."""
    finished = extraction.entries.filter(superseded=False).exclude(state=Entry.State.WAITING)
    copies = []
    for entry in finished:
        copy = _unread_copy(entry)
        if not entry.position and entry.reading_data is None:
            copy.state, copy.reason, copy.answer = entry.state, entry.reason, answer
            answer.documents += 1
        copies.append(copy)
    finished.update(superseded=True)
    Entry.objects.bulk_create(copies, batch_size=1000)


def _requeue_failures(extraction: Extraction) -> None:
    """Requeues failed documents, since the error that ended the last answer probably caused them."""
    last = extraction.answers.select_related("run").latest("pk")
    if last.run.state == Run.State.FAILED:
        failed = last.entries.filter(state=Entry.State.FAILED, superseded=False, position__gt=0)
        copies = [_unread_copy(entry) for entry in failed]
        failed.update(superseded=True)
        Entry.objects.bulk_create(copies, batch_size=1000)


def continue_extraction(
    *,
    run: Run,
    answer: Answer,
    facts: Facts,
    extraction: Extraction,
    scope: Scope,
    reader: Reader,
    everything: bool,
) -> None:
    """Show the rows that were held back and, if they leave room, read the next part."""
    _requeue_failures(extraction)
    waiting = waiting_entries(extraction)
    if not (waiting.exists() or held_rows(extraction).exists() or extraction.reached < extraction.total):
        facts.prose = _("There is nothing left to continue: the last table is complete.")
        return
    before = _join(answer, facts, extraction)
    facts.everything = everything
    carried = 0
    if extraction.part_ends and not extraction.reached:
        _discard_sample(answer, extraction)
    else:
        rows = rows_of(live_entries(extraction, scope), shown_by=None)
        facts.lost_rows = max(0, before.held_rows - rows.count())
        ids = list(in_turn(rows).values_list("pk", flat=True)[: reader.settings.rows_per_answer or None])
        carried = Row.objects.filter(pk__in=ids).update(answer=answer)
        record_seen(run, answer.rows.values_list("entry__document_id", flat=True).distinct())
    if 0 < reader.settings.rows_per_answer <= carried and not everything:
        waiting = waiting.none()
    else:
        waiting = waiting.filter(position__lte=_next_part(answer, facts, extraction))
    until = 0 if everything or extraction.part_ends else deadline(reader.settings)
    _read(run, answer, facts, Workload.of(extraction, waiting, reader), until=until)


def _next_part(answer: Answer, facts: Facts, extraction: Extraction) -> int:
    """Move on to the next part, unless the present one is unfinished; return its last position."""
    reached, ends = extraction.reached, extraction.part_ends
    unfinished = waiting_entries(extraction).filter(position__range=(1, reached)).first()
    if unfinished is None and reached == extraction.total:
        return reached
    last = extraction.total
    if ends and not facts.everything:
        position = unfinished.position if unfinished else reached + 1
        index = next(index for index, end in enumerate(ends) if end >= position)
        last = ends[index]
        facts.part, facts.first, facts.last = index + 1, ends[index - 1] + 1 if index else 1, last
    if last > reached:
        # Documents deleted before they were read count as answered, so they are reported as gone.
        present = extraction.entries.filter(superseded=False, position__range=(reached + 1, last))
        answer.documents += last - reached - present.count()
        extraction.reached = last
        extraction.save(update_fields=["reached"])
    return last


def partly_read(extraction: Extraction, scope: Scope, name: str) -> set[int]:
    """The documents that were partly read, or those among them whose path holds these words."""
    entries = (
        live_entries(extraction, scope).filter(partial=True).values_list("document_id", "document__path")
    )
    return {
        document for document, path in entries if f" {name} " in f" {' '.join(words_of(path))} " or not name
    }


def read_again(
    *,
    run: Run,
    answer: Answer,
    facts: Facts,
    extraction: Extraction,
    scope: Scope,
    reader: Reader,
    resolved: Resolved,
    command: Command,
) -> None:
    """Read the failed, new and replaced documents, or the partly read ones in full."""
    live = {entry.document_id: entry for entry in live_entries(extraction, scope)}
    matching = {candidate.document for candidate in (*resolved.selected, *resolved.unreadable)}
    if command.action == "in_full":
        wanted = partly_read(extraction, scope, command.name)
        nothing = _("No document of the last table was only partly read.")
    else:
        wanted = {document for document, entry in live.items() if is_unread(entry)} | (matching - live.keys())
        nothing = _("No file of the last table has failed, so there is nothing to retry.")
    if not wanted:
        facts.prose = nothing
        return
    _join(answer, facts, extraction)
    in_full = {
        e.content_id
        for e in live.values()
        if e.in_full or (command.action == "in_full" and e.document_id in wanted)
    }
    chosen = _within_limit([c for c in resolved.in_scope if c.document in wanted], reader, facts)
    if not extraction.part_ends:
        # A table that fitted one answer is shown whole again, from its cached readings.
        done = {document for document, entry in live.items() if entry.state != Entry.State.WAITING} - wanted
        chosen += [candidate for candidate in resolved.in_scope if candidate.document in done]
    for candidate in chosen:
        earlier = live.get(candidate.document)
        # One that has only now been imported was never tested against the selection.
        candidate.recheck |= candidate.document not in matching or bool(earlier and earlier.recheck)
    extraction.entries.filter(document_id__in=[candidate.document for candidate in chosen]).update(
        superseded=True
    )
    placed = [(live[c.document].position if c.document in live else 0, c) for c in chosen]
    entries = enter(answer=answer, extraction=extraction, candidates=placed, in_full=in_full)
    record_seen(run, (candidate.document for candidate in chosen if not candidate.ready))
    waiting = waiting_entries(extraction).filter(pk__in=entries)
    _read(run, answer, facts, Workload.of(extraction, waiting, reader))


def is_unread(entry: Entry) -> bool:
    """It failed, or was still being imported."""
    return entry.state == Entry.State.FAILED or (
        entry.state == Entry.State.SKIPPED and entry.reading_data is None
    )


def _within_limit(candidates: list[Candidate], reader: Reader, facts: Facts) -> list[Candidate]:
    ready = [candidate for candidate in candidates if candidate.ready]
    most = reader.settings.files_per_answer or len(ready)
    facts.put_off = max(0, len(ready) - most)
    return ready[:most] + [candidate for candidate in candidates if not candidate.ready]
