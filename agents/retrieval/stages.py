"""Opens the retrieval for a question. Each later step starts the next."""

from django.utils import translation
from django.utils.translation import gettext as _

from agents.answer_runs import answer_kind
from agents.languages import answer_language
from agents.retrieval.agentic import forget_search_text, start_search
from agents.retrieval.classic import CLASSIC
from agents.retrieval.models import Retrieval
from agents.retrieval.passages import EARLIER_TURNS
from agents.retrieval.settings import RUN_KIND, settings_of
from agents.retrieval.strategy import is_agentic, search_endpoint
from agents.run_data import AnswerData
from agents.scopes import scope_of
from agents.small_talk import small_talk_in
from agents.text_stream import show_text
from agents.thread_scope import focus_of
from agents.threads import inherit_seen
from jobs.models import Run
from jobs.registry import run_kinds
from jobs.runs import add_job, end_run
from providers.choice import has_model
from providers.types import Task
from tenants.errors import Refusal


def advance(run: Run) -> None:
    if run.stage:
        return
    run.stage = "retrieving"
    talk = small_talk_in(AnswerData.of(run).request)
    run.language = (talk and talk.language) or answer_language(run)
    with translation.override(run.language):
        if talk:
            Retrieval.objects.create(run=run, question=AnswerData.of(run).request)
            show_text(run, talk.reply)
            return
        try:
            _open(run)
        except Refusal as refusal:
            end_run(run, Run.State.FAILED, str(refusal))


def _open(run: Run) -> None:
    scope, settings, request = scope_of(run), settings_of(run), AnswerData.of(run).request
    retrieval = Retrieval(run=run, question=request)
    inherit_seen(run, scope, most=EARLIER_TURNS)
    focus = focus_of(run, scope)
    referred = focus.referred
    retrieval.question, retrieval.collections = referred.text or request, focus.collections
    if referred.outside:
        retrieval.note("outside", names=", ".join(referred.outside))
    if focus.inherited:
        retrieval.note("inherited", names=focus.inherited_names)
    if not scope.narrow(collections=retrieval.collections).documents().exists():
        show_text(run, _("There is no document here that you can read, so nothing was searched."))
    elif not is_agentic(settings.agentic_search):
        add_job(run, CLASSIC)
    elif has_model(Task.SEARCH, search_endpoint(settings.answer_model)):
        retrieval.agentic = True
        start_search(run, retrieval)
    else:
        retrieval.note("no_search_model")
        add_job(run, CLASSIC)
    retrieval.save()


run_kinds[RUN_KIND] = answer_kind(advance, ended=forget_search_text)
