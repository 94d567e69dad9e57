"""An answer's rows and documents, filtered by the viewer's current permissions."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, OuterRef, QuerySet, Subquery, Sum

from extraction.models import Answer, Entry, Extraction, Row
from extraction.plan import Plan
from knowledge.scope import Scope
from providers.types import Usage
from providers.usage import usage_of

BATCH = 2000


def readable(entries: QuerySet[Entry], scope: Scope) -> QuerySet[Entry]:
    """Without those whose document is out of reach, or has been replaced since."""
    # No join: PostgreSQL expects a new extraction to have one entry, and would list them for each document.
    present = scope.documents().filter(pk=OuterRef("document_id")).values("content_id")
    return entries.filter(content_id=Subquery(present))


def rows_of(entries: QuerySet[Entry], *, shown_by: Answer | None) -> QuerySet[Row]:
    """The entries' rows that belong to this answer or, with None, to no answer yet."""
    # The addition stops PostgreSQL from using the answer's index, which it would scan for each entry.
    rows = Row.objects.filter(entry__in=entries).alias(shown_by=F("answer_id") + 0)
    return rows.filter(shown_by=shown_by and shown_by.pk)


@dataclass(frozen=True)
class Findings:
    """Those of one answer or, with `so_far`, all that its extraction has found, as downloads hold them."""

    # None for a saved table, which is always `so_far`.
    answer: Answer | None
    extraction: Extraction
    scope: Scope
    so_far: bool = False

    @property
    def plan(self) -> Plan:
        return self.extraction.plan

    @property
    def chat_answer(self) -> Answer:
        """For code that only serves the chat."""
        assert self.answer is not None
        return self.answer

    def _answers(self) -> QuerySet[Answer]:
        return self.extraction.answers.all() if self.so_far else Answer.objects.filter(pk=self.chat_answer.pk)

    def _finished(self) -> QuerySet[Entry]:
        entries = (
            self.extraction.entries.filter(superseded=False) if self.so_far else self.chat_answer.entries
        )
        return entries.exclude(state=Entry.State.WAITING)

    def entries(self) -> QuerySet[Entry]:
        """The finished documents in path order, each with `.document`."""
        entries = readable(self._finished(), self.scope).select_related("document")
        return entries.order_by("document__path", "document_id")

    def row_set(self) -> QuerySet[Row]:
        """For counting and finding single rows."""
        entries = readable(self.extraction.entries.all(), self.scope)
        if self.so_far:
            return Row.objects.filter(entry__in=entries.filter(superseded=False))
        return rows_of(entries, shown_by=self.answer)

    def rows(self, *, after: int | None = None, most: int | None = None) -> Iterator[Row]:
        """In path order, each with `.record`, `.entry` and `.entry.document`.

        With `after`, a row's id or 0: those that arrived later, in the order of their arrival.
        """
        rows = self.row_set()
        if after is None:
            rows = rows.order_by("entry__document__path", "entry_id", "number")
        else:
            rows = rows.filter(pk__gt=after).order_by("pk")
        ids = list(rows.values_list("pk", flat=True)[:most])
        for first in range(0, len(ids), BATCH):
            batch = Row.objects.in_bulk(ids[first : first + BATCH])
            entries = Entry.objects.select_related("document").in_bulk({r.entry_id for r in batch.values()})
            for pk in ids[first : first + BATCH]:
                if (row := batch.get(pk)) and row.entry_id in entries:
                    row.entry = entries[row.entry_id]
                    yield row

    def gone(self) -> int:
        """How many of the documents have been deleted or replaced, or are no longer readable."""
        answers = self._answers()
        answered = answers.aggregate(total=Sum("finished"))["total"] or 0
        present = Entry.objects.filter(answer__in=answers).exclude(state=Entry.State.WAITING)
        return max(0, answered - readable(present, self.scope).count())

    def usage(self) -> Usage:
        return sum((usage_of(answer.run) for answer in self._answers().select_related("run")), Usage())


def findings_of(run_id: UUID | str, scope: Scope, *, so_far: bool = False) -> Findings | None:
    """None unless the run has begun a table. The caller has checked that the viewer may open the run."""
    answers = Answer.objects.select_related("extraction", "run")
    answer = answers.filter(run_id=run_id, kind__in=(Answer.Kind.TABLE, Answer.Kind.SAMPLE)).first()
    if answer is None or answer.extraction is None:
        return None
    return Findings(answer, answer.extraction, scope, so_far)
