"""Stores a run's retrieved passages, and loads them through the run's scope."""

from collections.abc import Iterable, Sequence
from typing import Any

from agents.answer_basis import basis_of_prose
from agents.models import Message
from agents.retrieval.citations import checked, cited_in
from agents.retrieval.models import Passage, Retrieval
from agents.scopes import scope_of
from agents.small_talk import small_talk_in
from agents.thread_scope import focus_of
from agents.threads import conversation
from jobs.models import Run
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.search.hits import Hit
from knowledge.seen_documents import record_seen
from tenants.storable import storable

EARLIER_TURNS = 4
LONGEST_EARLIER_TEXT = 1500


def retrieval_of(run: Run) -> Retrieval:
    return Retrieval.objects.get(run=run)


def searched_scope(run: Run, retrieval: Retrieval) -> Scope:
    scope = scope_of(run)
    return scope.narrow(collections=retrieval.collections).without(focus_of(run, scope).other_files)


def attached_to(run: Run, scope: Scope) -> list[Document]:
    """The thread's files that the question is most likely about, the newest first."""
    return focus_of(run, scope).files


def earlier_turns(run: Run) -> list[dict[str, Any]]:
    """The thread so far, without its citations: they would be mistaken for this answer's passages."""
    earlier = conversation(run, scope_of(run), most=EARLIER_TURNS)
    pairs = zip(earlier[::2], earlier[1::2], strict=True)
    turns = [turn for pair in pairs if not small_talk_in(pair[0]["content"]) for turn in pair]
    return [{**turn, "content": checked(turn["content"][:LONGEST_EARLIER_TEXT], ())} for turn in turns]


def record_search(
    *, run: Run, retrieval: Retrieval, round: int, tool: str, query: str, hits: Sequence[Hit]
) -> None:
    """In a locked run. The caller saves the retrieval."""
    record_seen(run, (hit.document_id for hit in hits))
    spans = ("document_id", "content_id", "chunk_id", "page", "start", "end")
    passages = [Passage(retrieval=retrieval, **{name: getattr(hit, name) for name in spans}) for hit in hits]
    Passage.objects.bulk_create(passages, ignore_conflicts=True)
    query = storable(query)
    chunks = [hit.chunk_id for hit in hits]
    retrieval.searches.append({"round": round, "tool": tool, "query": query, "chunks": chunks})


def number_passages(retrieval: Retrieval, chunk_ids: Iterable[int]) -> list[Passage]:
    """Number these passages in order. One that has a number keeps it."""
    known = {passage.chunk_id: passage for passage in retrieval.passages.all()}
    last = max((passage.number or 0 for passage in known.values()), default=0)
    chosen = [known[chunk_id] for chunk_id in chunk_ids if chunk_id in known]
    new = [passage for passage in chosen if passage.number is None]
    for number, passage in enumerate(new, last + 1):
        passage.number = number
    Passage.objects.bulk_update(new, ["number"])
    return chosen


def basis_of(message: Message) -> set[int]:
    cited = Passage.objects.filter(retrieval__run=message.run_id, number__in=cited_in(message.answer))
    return basis_of_prose(message, cited.values_list("document_id", flat=True))


def source_of(hit: Hit) -> str:
    """How a prompt names a passage's place."""
    return " ".join(" | ".join(filter(None, (hit.path, hit.heading[-160:]))).split())
