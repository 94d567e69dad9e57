"""The first stages of an answer: the request becomes a new extraction, a follow-up, or a query."""

from django.utils.translation import gettext as _

from agents.answer_runs import answer_kind
from agents.decisions import unusable_reply
from agents.loop import loop_kind, start_loop
from agents.models import Loop
from agents.run_data import AnswerData
from agents.scopes import scope_of
from agents.tools import Tool
from agents.universal.queries import record_query
from extraction.facts import Planner
from extraction.llm.messages import LANGUAGES
from extraction.models import Answer, Extraction
from extraction.pipeline.completion import close_answer
from extraction.pipeline.continuation import partly_read
from extraction.pipeline.creation import SAMPLING
from extraction.pipeline.stages import (
    AFTER_DATING,
    AFTER_SAMPLE,
    DATING,
    begin_extraction,
    follow_up,
    read_with_choice,
    say,
)
from extraction.plan import SourceChoice
from extraction.planning.commands import Command, command_in, sql_in
from extraction.planning.corrected import correction_finders
from extraction.planning.decision_tools import FOLLOW_UP, REPLY, SELECT, Wanted
from extraction.planning.planner import Request, current_extraction, prompt
from extraction.planning.request.doubts import NotUnderstood
from extraction.planning.rule_planner import asks_to_reconcile, request_language
from extraction.planning.search_tools import FINDING_TOOLS
from extraction.planning.selection import as_conditions, resolve
from extraction.run_data import ExtractionData
from extraction.settings import RUN_KIND, settings_of
from jobs.models import Queue, Run
from jobs.registry import run_kinds
from jobs.runs import add_job
from jobs.work import Work, job
from knowledge.scope import Scope, not_available
from knowledge.seen_documents import record_seen
from providers.choice import has_model, model_errors_as_job_errors, model_for
from providers.error_messages import code_of
from providers.types import BadReply, CutOff, PromptTooLong, Task
from tables.duplicates import find_duplicates
from tables.matching.answers import begin_match
from tables.matching.requests import MATCH, WantedMatch, wanted_match
from tables.queries.answer import (
    QUERIED,
    QUERY_TABLE,
    answer_by_rules,
    answer_sql,
    prompt_values,
    result_prose,
)
from tables.results.edit_upkeep import corrected_columns
from tenants.errors import Refusal

BEGIN = "extraction.begin"
AFTER_SEARCH = "extraction.after_search"
PLAN_AT_ONCE = "extraction.plan_at_once"
SEARCHING = "searching"
WORKING = "working"
# After these errors of its search, a request can still be planned.
_OF_A_WEAK_MODEL = ("no_tools", "empty_reply", "prompt_too_long", "prompt_cut")

correction_finders.append(corrected_columns)


def _tools(run: Run) -> list[Tool]:
    on_the_table = (FOLLOW_UP, QUERY_TABLE) if current_extraction(run) else ()
    return [*FINDING_TOOLS, SELECT, MATCH, REPLY, *(tool for tool in on_the_table if tool.available())]


SEARCH = loop_kind("plan", task=Task.MAIN, tools=_tools, keep=record_query, whole_request=True)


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


def _querying(request: Request) -> list[str]:
    """The section of the prompt on querying the last table, if the model may do that."""
    run, previous = request.run, request.previous
    if not (previous and run.member and request.previous_is_readable and QUERY_TABLE.available()):
        return []
    values = prompt_values(run, previous, Scope.for_member(run.member))
    return [prompt("querying", language=LANGUAGES.get(run.language, "English"), **values)]


@job(BEGIN, Queue.CPU, awaited=True)
def begin(work: Work) -> None:
    scope = scope_of(work.run)
    if chosen := (data := AnswerData.of(work.run)).options.source_choice:
        extraction = Extraction.objects.get(pk=chosen[0], thread_id=data.thread)
        return read_with_choice(work, extraction, scope, SourceChoice(**chosen[1]))
    request = Request.of(work.run, scope)
    command = command_in(AnswerData.of(work.run).request)
    # "Read all contracts in full" names no file, and so is a new request.
    if command and (
        not command.name or (request.previous and partly_read(request.previous, scope, command.name))
    ):
        return follow_up(work, request.previous, scope, command)
    if not request.scope.documents().exists():
        missing = [str(not_available(name)) for name in request.referred.outside]
        empty = _("There are no documents here that you can read. Upload some, or ask an owner for access.")
        return say(
            work, " ".join(missing if missing and not request.referred.collections else [*missing, empty])
        )
    if sql := sql_in(request.referred.text):
        return answer_sql(work, sql, request.previous, scope)
    if find_duplicates(work, request):
        return None
    try:
        if wanted := wanted_match(request.referred.text, work.run.language):
            return begin_match(work, request, wanted)
    except NotUnderstood as doubt:
        if not has_model():
            return say(work, str(doubt))
    if not has_model():
        if answer_by_rules(work, request.referred.text, request.previous, scope):
            return None
        try:
            return _plan_without_model(work, request)
        except NotUnderstood as doubt:
            return say(work, str(doubt))
    if plan := request.plain_plan():
        return begin_extraction(work, request, plan, "builtin")
    messages, named = request.messages(*_querying(request))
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
            "I match invoices with bank statements, orders or price lists. To compare anything else, save a "
            "table for each side, and choose “Match” on its page."
        )
        say(work, words, [_("Match the invoices against the bank statement")])
    elif plan := request.builtin_plan():
        begin_extraction(work, request, plan, "builtin")
    else:
        words = _(
            "I turn documents into tables. No model is set, so I understand requests for line items, "
            "for fields such as date and total, and for sections that hold a word. "
            "Tell me which rows you want."
        )
        say(work, words, [_("List every line item with quantity and amount")])


@job(AFTER_SEARCH, Queue.CPU, awaited=True)
def after_search(work: Work) -> None:
    loop = Loop.objects.defer("messages").get(run=work.run)
    has_failed = loop.outcome == Loop.Outcome.FAILED
    if has_failed and code_of(loop.text) not in _OF_A_WEAK_MODEL and loop.text != unusable_reply():
        raise Refusal(loop.text)
    scope = scope_of(work.run)
    request, state = Request.of(work.run, scope), loop.state
    at_limit = loop.outcome in (Loop.Outcome.MAX_DECISIONS, Loop.Outcome.MAX_TOOL_CALLS)
    if QUERIED in state:
        say(work, result_prose())
    elif "action" in state:
        follow_up(work, request.previous, scope, Command(state["action"]))
    elif "match" in state:
        begin_match(work, request, WantedMatch.model_validate(state["match"]))
    elif "words" in state:
        say(work, state["words"]["text"], state["words"]["suggestions"])
    elif "wanted" in state:
        wanted = Wanted.model_validate(state["wanted"])
        begin_extraction(
            work,
            request,
            wanted.plan(work.run.language),
            "cut_short" if at_limit else "model",
            wanted.outside,
        )
    elif answer_by_rules(work, request.referred.text, request.previous, scope):
        return
    elif at_limit:
        _plan_at_once(work, "by_folder")
    elif not asks_to_reconcile(request.referred.text) and (plan := request.fallback_plan()):
        # A model that calls no tool has checked no document, and is no better at a plan than the rules.
        begin_extraction(work, request, plan, "builtin")
    elif has_failed:
        # Without the tools and their results, the request may fit a small context.
        _plan_at_once(work, "no_selection")
    else:
        say(work, loop.text)


def _plan_at_once(work: Work, planner: Planner) -> None:
    with work.commit() as run:
        add_job(run, PLAN_AT_ONCE, planner=planner)


@job(PLAN_AT_ONCE, Queue.MODEL)
def plan_at_once(work: Work) -> None:
    """The search gave no selection: select by folder, and have each document checked for the rest."""
    request = Request.of(work.run, scope_of(work.run))
    messages, _named = request.messages(*_querying(request), prompt("at_once"))
    with model_errors_as_job_errors():
        model = model_for(Task.MAIN, work=work)
        try:
            plan = model.structured(messages, Wanted, step="plan").plan(work.run.language) if model else None
        except (BadReply, CutOff, PromptTooLong, Refusal):
            plan = None
    if plan is None or not resolve(request.scope, as_conditions(plan).selection).selected:
        plan = request.fallback_plan() or plan
    if plan is None:
        raise Refusal(_("The model made no plan for this request. Name the rows and columns that you want."))
    begin_extraction(work, request, as_conditions(plan), work.args["planner"])


run_kinds[RUN_KIND] = answer_kind(advance, data=ExtractionData, ended=close_answer)
