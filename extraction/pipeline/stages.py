"""The stages of an answer before its documents are read: understand the request, plan, select."""

from django.utils.translation import gettext as _

from agents.answer_runs import answer_kind
from agents.loop import start_loop
from agents.models import Loop
from agents.run_data import AnswerData
from agents.scopes import scope_of
from extraction.facts import Planner, changing, facts_of
from extraction.models import Answer, Extraction
from extraction.pipeline.completion import close_answer
from extraction.pipeline.continuation import go_on, partly_read, read_again
from extraction.pipeline.creation import SAMPLING, after_sample, open_extraction
from extraction.pipeline.outcomes import storable
from extraction.pipeline.readers import Reader
from extraction.plan import Plan
from extraction.planning.commands import Command, command_in
from extraction.planning.decision_tools import Wanted
from extraction.planning.planner import SEARCH, Request, current_extraction, prompt
from extraction.planning.rule_planner import asks_to_reconcile, request_language
from extraction.planning.selection import as_conditions, resolve
from extraction.planning.years import QUICKLY_DATED, own_years, undated
from extraction.run_data import ExtractionData, PendingPlan
from extraction.settings import RUN_KIND, settings_of
from jobs.events import emit
from jobs.models import Queue, Run
from jobs.registry import run_kinds
from jobs.runs import add_job, add_jobs
from jobs.work import Work, job
from knowledge.scope import Scope, not_available
from knowledge.seen_documents import record_seen
from providers.choice import failing_the_job, has_model, model_for
from providers.error_messages import code_of
from providers.types import BadReply, CutOff, PromptTooLong, Task
from tables.queries.answer import QUERIED, answer_by_rules, result_prose
from tenants.errors import Refusal

BEGIN = "extraction.begin"
AFTER_SEARCH = "extraction.after_search"
PLAN_AT_ONCE = "extraction.plan_at_once"
AFTER_SAMPLE = "extraction.after_sample"
DATE = "extraction.date"
AFTER_DATING = "extraction.after_dating"
SEARCHING = "searching"
DATING = "dating"
WORKING = "working"


def advance(run: Run) -> None:
    """Only ever adds a job, since it runs under the run's lock and inside another job's commit."""
    if not run.stage:
        Answer.objects.create(run=run)
        run.language = _language(run)
    next_jobs = {"": BEGIN, SEARCHING: AFTER_SEARCH, DATING: AFTER_DATING, SAMPLING: AFTER_SAMPLE}
    if following := next_jobs.get(run.stage):
        run.stage = WORKING
        add_job(run, following)


def _language(run: Run) -> str:
    if command := command_in(AnswerData.of(run).request):
        return command.language
    previous = current_extraction(run)
    usual = previous.plan.language if previous else "de" if run.language.startswith("de") else "en"
    return request_language(AnswerData.of(run).request, usual)


def _say(work: Work, prose: str, suggestions: list[str] | None = None) -> None:
    with work.commit() as run, changing(run) as (_answer, facts):
        facts.prose, facts.suggestions = prose.replace("\x00", ""), suggestions or []


@job(BEGIN, Queue.CPU, awaited=True)
def begin(work: Work) -> None:
    scope = scope_of(work.run)
    request = Request.of(work.run, scope)
    command = command_in(AnswerData.of(work.run).request)
    # "Read all contracts in full" names no file, and so is a new request.
    if command and (
        not command.name or (request.previous and partly_read(request.previous, scope, command.name))
    ):
        return _follow_up(work, request.previous, scope, command)
    if not request.scope.documents().exists():
        missing = [str(not_available(name)) for name in request.referred.outside]
        empty = _("There are no documents here that you can read. Upload some, or ask an owner for access.")
        return _say(
            work, " ".join(missing if missing and not request.referred.collections else [*missing, empty])
        )
    if not has_model():
        if answer_by_rules(work, request.referred.text, request.previous, scope):
            return None
        return _plan_without_model(work, request)
    messages, named = request.messages()
    settings = settings_of(work.run)
    with work.commit() as run:
        record_seen(run, named)
        run.stage = SEARCHING
        start_loop(
            run=run,
            kind=SEARCH,
            messages=messages,
            max_decisions=settings.max_decisions,
            max_tool_calls=settings.max_tool_calls,
            state={
                "references": request.referred.ids,
                "extraction": request.previous and request.previous.pk,
            },
        )


def _plan_without_model(work: Work, request: Request) -> None:
    if asks_to_reconcile(request.referred.text):
        words = _(
            "I read each document alone, so I do not reconcile documents with each other. I can make a table "
            "for each side, which you can then compare: ask for one side first, then for the other."
        )
        _say(work, words)
    elif plan := request.builtin_plan():
        _extract(work, request, plan, "builtin")
    else:
        words = _(
            "I turn documents into tables. No model is set, so I understand requests for line items, "
            "for fields such as date and total, and for sections that hold a word. "
            "Tell me which rows you want."
        )
        _say(work, words, [_("List every line item with quantity and amount")])


@job(AFTER_SEARCH, Queue.CPU, awaited=True)
def after_search(work: Work) -> None:
    loop = Loop.objects.defer("messages").get(run=work.run)
    if loop.outcome == Loop.Outcome.FAILED:
        if code_of(loop.text) not in ("prompt_too_long", "prompt_cut"):
            raise Refusal(loop.text)
        # Without the tools and their results, the request may fit a small context.
        with work.commit() as run:
            add_job(run, PLAN_AT_ONCE, planner="no_selection")
        return
    scope = scope_of(work.run)
    request, state = Request.of(work.run, scope), loop.state
    at_limit = loop.outcome in (Loop.Outcome.MAX_DECISIONS, Loop.Outcome.MAX_TOOL_CALLS)
    if QUERIED in state:
        _say(work, result_prose())
    elif "action" in state:
        _follow_up(work, request.previous, scope, Command(state["action"]))
    elif "words" in state:
        _say(work, state["words"]["text"], state["words"]["suggestions"])
    elif "wanted" in state:
        wanted = Wanted.model_validate(state["wanted"])
        _extract(
            work,
            request,
            wanted.plan(work.run.language),
            "cut_short" if at_limit else "model",
            wanted.outside,
        )
    elif answer_by_rules(work, request.referred.text, request.previous, scope):
        return
    elif not at_limit and (asks_to_reconcile(request.referred.text) or not request.builtin_plan()):
        _say(work, loop.text)
    else:
        # A model that answers a request for records from its own head has checked nothing.
        with work.commit() as run:
            add_job(run, PLAN_AT_ONCE, planner="by_folder" if at_limit else "no_selection")


@job(PLAN_AT_ONCE, Queue.MODEL)
def plan_at_once(work: Work) -> None:
    """The search gave no selection: select by folder, and have each document checked for the rest."""
    request = Request.of(work.run, scope_of(work.run))
    messages, _named = request.messages(prompt("at_once"))
    with failing_the_job():
        model = model_for(Task.MAIN, work=work)
        try:
            plan = model.structured(messages, Wanted, step="plan").plan(work.run.language) if model else None
        except (BadReply, CutOff, PromptTooLong, Refusal):
            plan = None
    if plan is None or not resolve(request.scope, as_conditions(plan).selection).selected:
        plan = request.builtin_plan() or plan
    if plan is None:
        raise Refusal(_("The model made no plan for this request. Name the rows and columns that you want."))
    _extract(work, request, as_conditions(plan), work.args["planner"])


def _extract(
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
    resolved = resolve(request.scope, plan.selection)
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
    if previous is None or (previous.plan.selection, previous.plan.record) != (plan.selection, plan.record):
        return False
    return facts_of(previous.answers.earliest("pk")).with_left_out


@job(AFTER_SAMPLE, Queue.CPU, awaited=True)
def weigh_sample(work: Work) -> None:
    reader = Reader.chosen(settings_of(work.run))
    with work.commit() as run, changing(run) as (answer, facts):
        assert answer.extraction is not None
        after_sample(run=run, answer=answer, facts=facts, extraction=answer.extraction, reader=reader)


def _follow_up(work: Work, extraction: Extraction | None, scope: Scope, command: Command) -> None:
    if extraction is None:
        return _say(work, _("There is no table in this chat to go on with. Ask for one first."))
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
        return _say(work, facts_of(first).prose)
    scope = scope.narrow(collections=extraction.references)
    reader = Reader.chosen(settings_of(work.run))
    moves_on = command.action in ("continue", "everything")
    resolved = None if moves_on else resolve(scope, extraction.plan.selection)
    with work.commit() as run, changing(run) as (answer, facts):
        if resolved is None:
            everything = command.action == "everything"
            go_on(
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


run_kinds[RUN_KIND] = answer_kind(advance, data=ExtractionData, ended=close_answer)
