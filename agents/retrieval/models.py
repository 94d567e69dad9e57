"""A tenant's search strategy, and what a run retrieved. Passages are stored as spans, without text."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from jobs.models import Run
from knowledge.models import Content, Document
from tenants.models import TenantModel


class SearchStrategy(TenantModel):
    agentic = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_search_strategy")]


class Retrieval(TenantModel):
    run = models.OneToOneField(Run, models.CASCADE, related_name="retrieval")
    # The request without its `#collection` references, and the ids that they narrow the scope to.
    question = models.TextField()
    collections = models.JSONField(null=True)
    agentic = models.BooleanField(default=False)
    # Each is {"round", "tool", "query", "chunks"}. Round 0 is classic retrieval.
    searches = models.JSONField(default=list)
    # Each is {"code", …}; see `agents.retrieval.notices`.
    notices = models.JSONField(default=list)
    # No model wrote an answer, so the passages are the answer.
    shows_passages = models.BooleanField(default=False)
    # How much of the documents' text the answer model was given.
    given_characters = models.PositiveIntegerField(default=0)

    def note(self, code: str, **details: object) -> None:
        if (notice := {"code": code, **details}) not in self.notices:
            self.notices.append(notice)


class Passage(TenantModel):
    class Verdict(models.TextChoices):
        SUITABLE = "suitable", _("Suitable")
        EXCLUDED = "excluded", _("Excluded")
        UNCLEAR = "unclear", _("Unclear")

    retrieval = models.ForeignKey(Retrieval, models.CASCADE, related_name="passages", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    # No foreign key: the span stays right when a content is cut into chunks anew.
    chunk_id = models.BigIntegerField()
    page = models.PositiveIntegerField(null=True)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    # Its citation number. None for a passage that was found but not chosen.
    number = models.PositiveIntegerField(null=True)
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    # The verdict's deciding sentence or, without a model, the sentence closest to the question.
    sentence_start = models.PositiveIntegerField(null=True)
    sentence_end = models.PositiveIntegerField(null=True)
    # The spans of the sentences that the answer cites it for.
    cited = models.JSONField(default=list, db_default=[])

    class Meta:
        ordering = ["number", "pk"]
        constraints = [models.UniqueConstraint(fields=["retrieval", "chunk_id"], name="retrieved_once")]

    @property
    def sentence(self) -> tuple[int, int] | None:
        if self.sentence_start is None or self.sentence_end is None:
            return None
        return self.sentence_start, self.sentence_end

    def mark(self, span: tuple[int, int] | None) -> None:
        """Set the sentence from its span within the passage."""
        if span:
            self.sentence_start, self.sentence_end = self.start + span[0], self.start + span[1]
