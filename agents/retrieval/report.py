"""An answer's sources and search details, filtered by what the scope's member may read now."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from django.utils.translation import gettext_lazy as _

from agents.models import Message
from agents.retrieval.citations import cited_in
from agents.retrieval.models import Passage, Retrieval
from agents.retrieval.notices import notice_message
from agents.retrieval.passages import EARLIER_TURNS
from agents.threads import is_disclosed
from knowledge.contents import parsed
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.search.editions import later_versions
from knowledge.seen_documents import may_read_all_seen
from knowledge.viewer.html import has_images, viewer_url
from providers.usage import StepUsage, steps_of

CONTEXT_CHARACTERS = 160
TOOL_NAMES = {
    "classic": _("Search"),
    "search_meaning": _("Search by meaning"),
    "search_words": _("Search for exact words"),
    "read_page": _("Read page"),
    "explore": _("Explore the knowledge base"),
}
STEP_NAMES = {
    "search": _("Search loop"),
    "check": _("Suitability check"),
    "rewrite": _("Query for the follow-up"),
    "answer": _("Answer"),
}


@dataclass(frozen=True)
class CitedPassage:
    passage: Passage
    document: Document
    # The later version that replaces it.
    replaced_by: Document | None = None

    @property
    def page(self) -> int | None:
        """None for a text that has no pages."""
        paged = has_images(self.document.content) or (self.passage.page or 0) > 1
        return self.passage.page if paged else None

    @property
    def url(self) -> str:
        """Highlights the whole passage only if no sentence of it is known to matter."""
        passage = self.passage
        spans = [(start, end) for start, end in passage.cited]
        spans = spans or [passage.sentence or (passage.start, passage.end)]
        return viewer_url(self.document.pk, spans, at=spans[0][0])

    @property
    def cited(self) -> list[str]:
        return [parsed(self.document).text[start:end] for start, end in self.passage.cited]

    @property
    def pieces(self) -> tuple[str, str, str]:
        """The passage's text before its sentence, the sentence, and the text after it."""
        text, start, end = parsed(self.document).text, self.passage.start, self.passage.end
        first, last = self.passage.sentence or (start, start)
        return text[start:first], text[first:last], text[last:end]

    @property
    def around_sentence(self) -> tuple[str, str, str]:
        """The same, with no more than a few lines on either side."""
        before, sentence, after = self.pieces
        if len(before) > CONTEXT_CHARACTERS:
            before = "… " + before[-CONTEXT_CHARACTERS:].partition(" ")[2]
        if len(after) > CONTEXT_CHARACTERS:
            after = after[:CONTEXT_CHARACTERS].rpartition(" ")[0] + " …"
        return before, sentence, after

    @property
    def sentence(self) -> str:
        return self.pieces[1] if self.passage.sentence else ""


@dataclass(frozen=True)
class SearchSummary:
    round: int
    tool: str
    # None if it may repeat words of a document or message that the viewer cannot read.
    query: str | None
    found: list[CitedPassage]

    @property
    def title(self) -> str:
        return str(TOOL_NAMES[self.tool])


class RetrievalReport:
    def __init__(self, message: Message, retrieval: Retrieval, scope: Scope) -> None:
        self.message, self.retrieval, self._scope = message, retrieval, scope
        passages = list(retrieval.passages.all())
        documents = scope.documents().select_related("content").in_bulk({one.document_id for one in passages})
        replaced = later_versions(scope, (one.document_id for one in passages if one.number))
        self._sources = {
            passage.chunk_id: CitedPassage(passage, document, replaced.get(document.pk))
            for passage in passages
            if (document := documents.get(passage.document_id)) and document.content_id == passage.content_id
        }

    @classmethod
    def of(cls, message: Message, scope: Scope) -> "RetrievalReport | None":
        retrieval = Retrieval.objects.filter(run_id=message.run_id).first()
        return cls(message, retrieval, scope) if retrieval else None

    @property
    def notices(self) -> list[str]:
        return [notice_message(notice) for notice in self.retrieval.notices]

    @cached_property
    def sources(self) -> list[CitedPassage]:
        """What the answer cites or, without a model, consists of."""
        numbered = [source for source in self._sources.values() if source.passage.number]
        if self.retrieval.shows_passages:
            return [source for source in numbered if source.passage.verdict != Passage.Verdict.EXCLUDED]
        cited = cited_in(self.message.answer)
        return [source for source in numbered if source.passage.number in cited]

    @property
    def gone(self) -> list[int]:
        """The citations whose documents have been deleted, replaced or locked since."""
        present = {source.passage.number for source in self.sources}
        return [number for number in cited_in(self.message.answer) if number not in present]

    @property
    def judged(self) -> list[CitedPassage]:
        return [source for source in self._sources.values() if source.passage.verdict]

    def _may_know_earlier_turns(self) -> bool:
        """A follow-up's query repeats earlier turns, perhaps sent with the conversation viewer off."""
        member, thread = self._scope.member, self.message.thread
        if member is None or member.pk == thread.member_id:
            return True
        earlier = thread.messages.filter(created_at__lt=self.message.created_at).select_related("run")
        return all(is_disclosed(one.run) for one in earlier.order_by("-pk")[:EARLIER_TURNS])

    @cached_property
    def searches(self) -> list[SearchSummary]:
        with_queries = may_read_all_seen(self.message.run, self._scope) and self._may_know_earlier_turns()
        return [
            SearchSummary(
                made["round"],
                made["tool"],
                made["query"] if with_queries else None,
                [self._sources[chunk_id] for chunk_id in made["chunks"] if chunk_id in self._sources],
            )
            for made in self.retrieval.searches
        ]

    @property
    def rounds(self) -> list[tuple[int, list[SearchSummary]]]:
        return [(number, list(made)) for number, made in groupby(self.searches, lambda one: one.round)]

    @cached_property
    def steps(self) -> list[tuple[str, StepUsage]]:
        return [(str(STEP_NAMES.get(step.step, step.step)), step) for step in steps_of(self.message.run)]

    @property
    def seconds(self) -> float | None:
        run = self.message.run
        return (run.ended_at - run.created_at).total_seconds() if run.ended_at else None
