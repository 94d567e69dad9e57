"""A review's answers as a person who may open it sees them now, for the page and the API."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from knowledge.scope import Scope
from workflows.output_access import ShownSource, shown_sources
from workflows.outputs import Section, cited, section_without
from workflows.review.decisions import lost_to_starter
from workflows.review.models import Answer, RecordEntry, Review
from workflows.review.texts import section_in
from workflows.review.word_diff import difference


@dataclass
class ShownAnswer:
    answer: Answer
    # None if it was erased with a document, or the starter may no longer read that document.
    section: Section | None
    # The text that an undo leads to.
    before: Section | None
    sources: list[ShownSource] = field(default_factory=list)
    # All but the first, which only records that the workflow produced the answer.
    entries: list[RecordEntry] = field(default_factory=list)

    @property
    def label(self) -> str:
        return (self.section and self.section.label) or _("Answer %(number)s") % {
            "number": self.answer.number
        }

    @property
    def may_undo(self) -> bool:
        return bool(self.answer.current and self.answer.current.before_id and not self.answer.rejected)

    @property
    def state(self) -> str:
        if self.answer.rejected:
            return "rejected"
        if self.answer.revising_for:
            return "revising"
        if self.section is None:
            return "unavailable"
        if self.section.error:
            return "failed"
        return "changed" if self.may_undo else "unchanged"

    @property
    def difference(self) -> list[tuple[str, str]]:
        if self.section and self.before:
            return difference(self.before.output.text, self.section.output.text)
        return []

    @property
    def instruction(self) -> str:
        """That of a revision which failed or was cancelled, so that it need not be typed again."""
        asked = [entry for entry in self.entries if entry.action == RecordEntry.Action.INSTRUCTED]
        cancelled = asked and self.entries[-1].action == RecordEntry.Action.REVISION_CANCELLED
        return note_of(asked[-1]) if cancelled or (asked and self.answer.revision_error) else ""


def note_of(entry: RecordEntry) -> str:
    return entry.note.text if hasattr(entry, "note") else ""


def shown_answers(review: Review, number: int | None = None) -> list[ShownAnswer]:
    """For a review from `access.open_review`, which has made sure of another person's rights."""
    assert review.run is not None
    only = {} if number is None else {"number": number}
    answers = list(review.answers.filter(**only).select_related("current__before"))
    pairs = [(section_in(one.current), section_in(one.current and one.current.before)) for one in answers]
    closed = lost_to_starter(review, [section for pair in pairs for section in pair])
    shown = {
        answer.number: ShownAnswer(answer, section_without(now, closed), section_without(before, closed))
        for answer, (now, before) in zip(answers, pairs, strict=True)
    }
    entries = review.entries.filter(number__in=shown).exclude(action=RecordEntry.Action.ACCEPTED)
    for entry in entries.select_related("note"):
        shown[entry.number or 0].entries.append(entry)
    every = list({source for one in shown.values() if one.section for source in one.section.output.sources})
    # The starter's scope, because it holds the attachments.
    found = shown_sources(every, Scope.for_member(review.run.member)) if review.run.member else []
    by_source = {every[source.number - 1]: source for source in found}
    for one in shown.values():
        del one.entries[:1]
        if one.section:
            used = cited(one.section.output.text)
            one.sources = [
                ShownSource(**{**vars(by_source[source]), "number": at})
                for at, source in enumerate(one.section.output.sources, 1)
                if source in by_source and (at in used or not one.may_undo)
            ]
    return list(shown.values())
