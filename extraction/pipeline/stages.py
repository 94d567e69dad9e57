"""The stages between a plan and the reading of its documents: dating, selecting, sampling, follow-ups."""

from django.utils.translation import gettext as _

from agents.scopes import scope_of
from extraction.facts import Planner, changing, facts_of
from extraction.kinds import same_records
from extraction.models import Answer, Extraction
from extraction.pipeline.continuation import continue_extraction, read_again
from extraction.pipeline.creation import after_sample, open_extraction
from extraction.pipeline.outcomes import storable
from extraction.pipeline.readers import Reader
from extraction.plan import Plan, SourceChoice
from extraction.planning.commands import Command
from extraction.planning.corrected import resolve_corrected
from extraction.planning.planner import Request
from extraction.planning.selection import resolve
from extraction.planning.years import QUICKLY_DATED, own_years, undated
from extraction.run_data import ExtractionData, PendingPlan
from extraction.settings import settings_of
from jobs.events import emit
from jobs.models import Queue
from jobs.runs import add_jobs
from jobs.work import Work, job
from knowledge.scope import Scope

AFTER_SAMPLE = "extraction.after_sample"
DATE = "extraction.date"
AFTER_DATING = "extraction.after_dating"
DATING = "dating"


def say(work: Work, prose: str, suggestions: list[str] | None = None) -> None:
    with work.commit() as run, changing(run) as (_answer, facts):
        facts.prose, facts.suggestions = prose.replace("\x00", ""), suggestions or []


def begin_extraction(
    work: Work, request: Request, plan: Plan, planner: Planner, outside: list[str] | None = None
) -> None:
    plan = request.completed(plan)
    candidates = []
    if plan.selection.years:
        candidates = resolve(request.scope, plan.selection.model_copy(update={"years": []})).selected
    missing = undated((candidate.document, candidate.content) for candidate in candidates)
    if len(missing) <= QUICKLY_DATED:
        return _select(work, request, plan, planner, outside)
    with work.commit() as run:
        run.stage = DATING
        ExtractionData.of(run).dating = PendingPlan(plan=storable(plan), planner=planner, outside=outside)
        emit(run, "dating_documents")
        starts = range(0, len(missing), QUICKLY_DATED)
        add_jobs(run, DATE, ({"documents": missing[first : first + QUICKLY_DATED]} for first in starts))
    return None


@job(DATE, Queue.CPU, awaited=True)
def date_documents(work: Work) -> None:
    own_years(scope_of(work.run), work.args["documents"])


@job(AFTER_DATING, Queue.CPU, awaited=True)
def after_dating(work: Work) -> None:
    request, pending = Request.of(work.run, scope_of(work.run)), ExtractionData.of(work.run).dating
    assert pending is not None
    _select(work, request, Plan.model_validate(pending.plan), pending.planner, pending.outside)


def _select(work: Work, request: Request, plan: Plan, planner: Planner, outside: list[str] | None) -> None:
    follows = request.previous and same_records(request.previous.plan, plan)
    resolved = resolve_corrected(request.scope, plan, request.previous if follows else None)
    if with_left_out := _keeps_left_out(plan, request.previous):
        resolved = resolved.with_left_out()
    reader = Reader.chosen(settings_of(work.run))
    with work.commit() as run, changing(run) as (answer, facts):
        ExtractionData.of(run).dating = None
        facts.with_left_out = with_left_out
        facts.planner, facts.outside = planner, [*request.referred.outside, *(outside or [])]
        open_extraction(
            run=run,
            answer=answer,
            facts=facts,
            plan=plan,
            resolved=resolved,
            reader=reader,
            references=request.referred.ids,
            previous=request.previous,
        )


def _keeps_left_out(plan: Plan, previous: Extraction | None) -> bool:
    """A follow-up that only changes columns or rows must not lose the documents that were added."""
    if previous is None or previous.plan.selection != plan.selection or not same_records(previous.plan, plan):
        return False
    return facts_of(previous.answers.earliest("pk")).with_left_out


@job(AFTER_SAMPLE, Queue.CPU, awaited=True)
def weigh_sample(work: Work) -> None:
    reader = Reader.chosen(settings_of(work.run))
    with work.commit() as run, changing(run) as (answer, facts):
        assert answer.extraction is not None
        after_sample(run=run, answer=answer, facts=facts, extraction=answer.extraction, reader=reader)


def read_with_choice(work: Work, extraction: Extraction, scope: Scope, choice: SourceChoice) -> None:
    """Reads the extraction's documents again."""
    first, plan = facts_of(extraction.answers.earliest("pk")), extraction.plan.with_choice(choice)
    resolved = resolve_corrected(scope.narrow(collections=extraction.references), plan, extraction)
    reader = Reader.chosen(settings_of(work.run))
    with work.commit() as run, changing(run) as (answer, facts):
        facts.planner, facts.with_left_out = first.planner, first.with_left_out
        open_extraction(
            run=run,
            answer=answer,
            facts=facts,
            plan=plan,
            resolved=resolved.with_left_out() if first.with_left_out else resolved,
            reader=reader,
            references=extraction.references,
            previous=extraction,
        )


def follow_up(work: Work, extraction: Extraction | None, scope: Scope, command: Command) -> None:
    if extraction is None:
        return say(work, _("There is no table in this chat to go on with. Ask for one first."))
    if scope.collections().filter(pk__in=extraction.collections).count() < len(extraction.collections):
        with work.commit() as run, changing(run) as (_answer, facts):
            Extraction.objects.filter(pk=extraction.pk).update(current=False)
            facts.prose = _(
                "The extraction has ended, because one of its collections is no longer available to you. "
                "Ask again to read the others."
            )
        return None
    first = extraction.answers.earliest("pk")
    if first.kind == Answer.Kind.TOO_MANY:
        return say(work, facts_of(first).prose)
    scope = scope.narrow(collections=extraction.references)
    reader = Reader.chosen(settings_of(work.run))
    moves_on = command.action in ("continue", "everything")
    resolved = None if moves_on else resolve_corrected(scope, extraction.plan, extraction)
    with work.commit() as run, changing(run) as (answer, facts):
        if resolved is None:
            everything = command.action == "everything"
            continue_extraction(
                run=run,
                answer=answer,
                facts=facts,
                extraction=extraction,
                scope=scope,
                reader=reader,
                everything=everything,
            )
        elif command.action == "left_out":
            facts.planner, facts.with_left_out = facts_of(first).planner, True
            open_extraction(
                run=run,
                answer=answer,
                facts=facts,
                plan=extraction.plan,
                resolved=resolved.with_left_out(),
                reader=reader,
                references=extraction.references,
                previous=extraction,
            )
        else:
            read_again(
                run=run,
                answer=answer,
                facts=facts,
                extraction=extraction,
                scope=scope,
                reader=reader,
                resolved=resolved,
                command=command,
            )
    return None
