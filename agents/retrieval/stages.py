"""Opens a retrieval, for a question in the chat or for another agent. Each later step starts the next."""

from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from agents.blueprints import ProfileSettings
from agents.children import start_child
from agents.references import references_in
from agents.retrieval.agentic import start_search
from agents.retrieval.classic import CLASSIC
from agents.retrieval.models import Passage, Retrieval
from agents.retrieval.notices import worded
from agents.retrieval.questions import language_of
from agents.retrieval.recording import EARLIER_TURNS, attached_to, narrowing, retrieval_of
from agents.retrieval.settings import CHILD_KIND, RUN_KIND, AssistantSettings, settings_of
from agents.retrieval.strategy import is_agentic, search_endpoint
from agents.scopes import scope_of
from agents.streaming import show_text
from agents.threads import inherit_seen
from jobs.models import Run
from jobs.registry import advances
from jobs.runs import add_job, end_run
from knowledge.scope import Scope
from knowledge.search.chunks import chunks_with_ids
from knowledge.search.hits import Hit
from providers.choice import has_model
from providers.types import Task
from tenants.errors import Refusal


@advances(RUN_KIND)
@advances(CHILD_KIND)
def advance(run: Run) -> None:
    if run.stage:
        return
    run.stage = "retrieving"
    if run.kind == RUN_KIND:
        run.language = language_of(run.input["request"], run.language)
    with translation.override(run.language):
        try:
            _open(run)
        except Refusal as refusal:
            end_run(run, Run.State.FAILED, str(refusal))


def _open(run: Run) -> None:
    scope, settings, request = scope_of(run), settings_of(run), run.input["request"]
    retrieval = Retrieval(run=run, question=request, collections=run.input["options"].get("collections"))
    if run.kind == RUN_KIND:
        inherit_seen(run, scope, most=EARLIER_TURNS)
    if run.kind == RUN_KIND and "#" in request:
        referred = references_in(request, scope)
        retrieval.question, retrieval.collections = referred.text or request, referred.ids
        if referred.ids and (attached := attached_to(run, scope)):
            retrieval.collections = [*referred.ids, attached[0].collection_id]
        if referred.outside:
            retrieval.note("outside", names=", ".join(referred.outside))
    if not narrowing(run, retrieval).narrowed(scope).documents().exists():
        if run.kind == RUN_KIND:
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


def start_retrieval(
    *,
    parent: Run,
    question: str,
    agentic: bool | None = None,
    chunks: int = 10,
    collections: list[int] | None = None,
    folder: int | None = None,
    subfolders: bool = True,
) -> Run:
    """Retrieve below a locked run, within its scope, and write no answer. `retrieved` has the result.

    Without `agentic`, the parent's setting `agentic_search` decides, else the tenant's strategy.
    """
    inherited = parent.input["settings"]
    settings: dict[str, Any] = {n: inherited[n] for n in ProfileSettings.model_fields if n in inherited}
    del settings["max_decisions"]
    settings["agentic_search"] = inherited.get("agentic_search") if agentic is None else agentic
    own = {
        "request": question,
        "settings": AssistantSettings(**settings, chunks_per_answer=chunks).model_dump(mode="json"),
        "options": {"collections": collections, "folder": {"folder": folder, "subfolders": subfolders}},
    }
    return start_child(CHILD_KIND, parent=parent, input=own)


@dataclass(frozen=True)
class Retrieved:
    # Best first, each with its verdict, which is empty where there was no check. None is excluded.
    hits: list[tuple[Hit, str]]
    notices: list[str]


def retrieved(run: Run, scope: Scope) -> Retrieved:
    """What a retrieval that is done has found, as far as the scope holds it today."""
    retrieval = retrieval_of(run)
    passages = retrieval.passages.exclude(number=None).exclude(verdict=Passage.Verdict.EXCLUDED)
    verdicts = dict(passages.values_list("chunk_id", "verdict"))
    hits = {hit.chunk_id: hit for hit in chunks_with_ids(scope, list(verdicts))}
    found = [(hits[chunk_id], verdict) for chunk_id, verdict in verdicts.items() if chunk_id in hits]
    return Retrieved(found, [worded(notice) for notice in retrieval.notices])
