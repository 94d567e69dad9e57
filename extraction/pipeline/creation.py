"""Opens an extraction for a resolved plan: the whole table if it fits the limits, else a sample."""

import time

from agents.run_data import AnswerData
from extraction.facts import Facts
from extraction.kinds import same_records
from extraction.models import Answer, Extraction
from extraction.pipeline.column_plans import extend
from extraction.pipeline.entries import Workload, announce, enter, schedule_entries, waiting_entries
from extraction.pipeline.estimates import record_pace
from extraction.pipeline.outcomes import storable
from extraction.pipeline.readers import Reader
from extraction.plan import Plan
from extraction.planning.selection import Resolved
from extraction.run_data import ExtractionData
from extraction.settings import ExtractionSettings
from jobs.events import emit
from jobs.models import Run
from knowledge.seen_documents import record_seen

SAMPLING = "sampling"
SAMPLE_SIZE = 3


def open_extraction(
    *,
    run: Run,
    answer: Answer,
    facts: Facts,
    plan: Plan,
    resolved: Resolved,
    reader: Reader,
    references: list[int] | None,
    previous: Extraction | None,
) -> None:
    """It replaces the thread's unfinished extraction, if there is one."""
    most = reader.settings.max_matching_documents or len(resolved.selected)
    selected = resolved.selected[:most]
    follows = previous is not None and same_records(previous.plan, plan)
    in_full = (
        previous.entries.filter(in_full=True).values_list("content_id", flat=True)
        if previous and follows
        else []
    )
    Extraction.objects.filter(thread_id=AnswerData.of(run).thread, current=True).update(current=False)
    extraction = answer.extraction = Extraction.objects.create(
        thread_id=AnswerData.of(run).thread,
        origin_id=previous.chain_id if previous and follows else None,
        request=AnswerData.of(run).request,
        plan_data=storable(plan),
        references=references,
        collections=sorted({candidate.collection for candidate in selected}),
        total=len(selected),
    )
    facts.coverage = resolved.coverage
    facts.outside += resolved.outside
    placed = [*enumerate(selected, 1), *((0, candidate) for candidate in resolved.unreadable)]
    enter(answer=answer, extraction=extraction, candidates=placed, in_full=set(in_full))
    # The built-in reader is as quick for all columns as for one.
    if previous and follows and reader.is_model:
        extend(extraction, previous)
    record_seen(run, (candidate.document for _position, candidate in placed))
    if len(resolved.selected) > most:
        answer.kind = Answer.Kind.TOO_MANY
    else:
        _begin(run, answer, facts, extraction, reader)


def _over_files(extraction: Extraction, settings: ExtractionSettings) -> bool:
    return 0 < settings.files_per_answer < extraction.total


def _over_time(seconds: float, settings: ExtractionSettings) -> bool:
    return 0 < settings.minutes_per_answer * 60 < seconds


def deadline(settings: ExtractionSettings) -> float:
    return time.time() + settings.minutes_per_answer * 60 if settings.minutes_per_answer else 0


def _begin(run: Run, answer: Answer, facts: Facts, extraction: Extraction, reader: Reader) -> None:
    settings, total = reader.settings, extraction.total
    workload = Workload.of(extraction, waiting_entries(extraction), reader)
    measured = workload.estimate(facts)
    unknown_time = reader.is_model and not measured and settings.minutes_per_answer and total > SAMPLE_SIZE
    too_long = measured and total > 1 and _over_time(facts.expected_seconds, settings)
    answer.kind = Answer.Kind.SAMPLE if _over_files(extraction, settings) else Answer.Kind.TABLE
    if answer.kind == Answer.Kind.SAMPLE or unknown_time or too_long:
        run.stage, size = SAMPLING, min(SAMPLE_SIZE, total - 1)
        announce(run=run, facts=facts, total=total, measured=measured)
        workload = Workload.of(extraction, waiting_entries(extraction).filter(position__lte=size), reader)
    else:
        extraction.reached = total
        extraction.save(update_fields=["reached"])
        announce(run=run, facts=facts, total=total, measured=measured, deadline=deadline(settings))
    schedule_entries(run=run, answer=answer, workload=workload)


def record_reading_time(*, run: Run, facts: Facts) -> float:
    """Records the speed of the finished reading, unless errors distort it. Returns its seconds."""
    progress = ExtractionData.of(run).progress
    seconds = time.time() - progress.began if progress.began else 0
    load, progress.load = progress.load, 0
    if load and not progress.failed and not progress.timed_out:
        facts.pace = record_pace(reader=facts.reader, seconds=seconds, load=load, lanes=facts.lanes)
    return float(seconds)


def after_sample(*, run: Run, answer: Answer, facts: Facts, extraction: Extraction, reader: Reader) -> None:
    """With the sample's speed known, read the rest if it fits the limits after all."""
    spent = record_reading_time(run=run, facts=facts)
    rest = Workload.of(extraction, waiting_entries(extraction), reader)
    measured = rest.estimate(facts)
    remaining, settings = facts.expected_seconds, reader.settings
    facts.expected_seconds += spent
    if _over_files(extraction, settings) or (rest.fresh and _over_time(facts.expected_seconds, settings)):
        answer.kind = Answer.Kind.SAMPLE
        return
    extraction.reached = extraction.total
    extraction.save(update_fields=["reached"])
    ExtractionData.of(run).progress.deadline = deadline(settings)
    if measured:
        emit(run, "extraction_timed", seconds=remaining)
    schedule_entries(run=run, answer=answer, workload=rest)
