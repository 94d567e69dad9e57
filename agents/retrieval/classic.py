"""Classic retrieval: one search, whose best chunks go to the answer."""

from contextlib import suppress

from django.utils.translation import gettext as _

from agents.progress import describes
from agents.retrieval.answering import hand_over
from agents.retrieval.models import Passage
from agents.retrieval.prompting import prompt
from agents.retrieval.questions import standing_alone
from agents.retrieval.recording import (
    earlier_turns,
    keep_search,
    number_passages,
    retrieval_of,
    searched_scope,
)
from agents.retrieval.settings import settings_of
from jobs.events import emit
from jobs.models import Event, Queue
from jobs.registry import job
from jobs.work import Work
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.search.searching import LONGEST_QUERY, search
from providers.choice import model_for
from providers.types import ModelError, Task

CLASSIC = "retrieval.classic"
LONGEST_REWRITE = 500
REWRITE_TOKENS = 200


def _query(work: Work, question: str) -> str:
    """A follow-up needs words from the thread. Rules supply them where no model does."""
    if not (earlier := earlier_turns(work.run)):
        return question
    with suppress(ModelError):
        if model := model_for(Task.ANSWER, work=work, endpoint_id=settings_of(work.run).answer_model):
            system = {"role": "system", "content": prompt("rewrite")}
            messages = [system, *earlier, {"role": "user", "content": question}]
            reply = model.chat(messages, step="rewrite", max_tokens=REWRITE_TOKENS)
            if not reply.cut_off and 0 < len(query := reply.text.strip('"“”„ \n')) <= LONGEST_REWRITE:
                return query
    return standing_alone(question, [turn["content"] for turn in earlier if turn["role"] == "user"])


@job(CLASSIC, Queue.MODEL)
def retrieve(work: Work) -> None:
    retrieval = retrieval_of(work.run)
    query = _query(work, retrieval.question)[:LONGEST_QUERY]
    limit = settings_of(work.run).chunks_per_answer
    found = search(searched_scope(work.run, retrieval), query, limit=limit)
    hits = {hit.chunk_id: hit for hit in found.hits}
    with work.commit() as run:
        keep_search(run=run, retrieval=retrieval, round=0, tool="classic", query=query, hits=found.hits)
        if found.notice:
            retrieval.note("search", text=str(found.notice))
        emit(run, "retrieved", count=len(hits))
        passages = [
            one for one in number_passages(retrieval, hits) if one.verdict != Passage.Verdict.EXCLUDED
        ]
        hand_over(run, retrieval, [(passage, hits[passage.chunk_id]) for passage in passages], query=query)


@describes("retrieved")
def _describe_retrieval(event: Event, document: Document | None, scope: Scope) -> str:
    return _("Searched the documents. Passages found: %(count)s") % event.data
