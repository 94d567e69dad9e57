"""Finalises an answer, however its run ended: the row limit, the parts, the counts and the text."""

from django.utils.translation import gettext as _

from extraction.facts import Facts, changing
from extraction.models import Answer, Entry, Extraction
from extraction.pipeline.continuation import held_rows, in_turn
from extraction.pipeline.creation import record_reading_time
from extraction.pipeline.entries import waiting_entries
from extraction.pipeline.estimates import part_ends, weight
from extraction.run_data import ExtractionData
from extraction.settings import ExtractionSettings, settings_of
from jobs.models import Run


def close_answer(run: Run) -> None:
    if not Answer.objects.filter(run=run, extraction__isnull=False).exists():
        return
    settings = settings_of(run)
    with changing(run) as (answer, facts):
        extraction = answer.extraction
        assert extraction is not None
        unread = answer.entries.filter(state=Entry.State.WAITING).update(answer=None)
        answer.finished = answer.documents - unread
        if answer.kind != Answer.Kind.TOO_MANY:
            if run.state == Run.State.DONE:
                record_reading_time(run=run, facts=facts)
            facts.timed_out = ExtractionData.of(run).progress.timed_out
            _hold_back_rows(answer, facts, extraction, settings.rows_per_answer)
            facts.unread = waiting_entries(extraction).count()
        if answer.kind == Answer.Kind.SAMPLE:
            _fix_parts(extraction, facts, settings)
        facts.prose = _prose(answer, facts, extraction, complete=not unread)


def _hold_back_rows(answer: Answer, facts: Facts, extraction: Extraction, most: int) -> None:
    facts.rows = answer.rows.count()
    if 0 < most < facts.rows:
        shown = list(in_turn(answer.rows.all()).values_list("pk", flat=True)[:most])
        answer.rows.exclude(pk__in=shown).update(answer=None)
        facts.rows = most
    facts.held_rows = held_rows(extraction).count()


def _fix_parts(extraction: Extraction, facts: Facts, settings: ExtractionSettings) -> None:
    lengths = dict(extraction.entries.values_list("position", "content__characters"))
    weights = [weight(lengths.get(position, 0), settings) for position in range(1, extraction.total + 1)]
    extraction.part_ends = part_ends(weights, facts.pace, facts.lanes, settings)
    extraction.save(update_fields=["part_ends"])


def _prose(answer: Answer, facts: Facts, extraction: Extraction, *, complete: bool) -> str:
    total = {"total": extraction.total}
    if answer.kind == Answer.Kind.TOO_MANY:
        return (
            _("More than %(total)s documents match. Narrow the request, for example by folder or year.")
            % total
        )
    if answer.kind == Answer.Kind.SAMPLE:
        return _("%(total)s documents match, which is too much for one answer. Here is a sample.") % total
    if facts.part:
        position = {
            "part": facts.part,
            "parts": len(extraction.part_ends),
            "first": facts.first,
            "last": facts.last,
        }
        return _("Part %(part)s of %(parts)s: documents %(first)s–%(last)s of %(total)s") % (position | total)
    if not complete:
        return _("The table is not complete. It holds what was found until the answer ended.")
    if not facts.coverage.selected and not facts.rows:
        return _("No readable document matches the request.")
    if not answer.documents:
        return _("Here are the next rows.")
    return _("Here is the table.") if facts.rows else _("No rows were found.")
