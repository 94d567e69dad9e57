"""Keeps the versions of an answer's text, and writes the record. The run is locked for all that writes."""

from dataclasses import replace
from hashlib import sha256

from knowledge.models import Document
from knowledge.seen_documents import record_seen
from tenants.storable import storable_json
from workflows.outputs import Output, Section, cited, renumbered, section_without
from workflows.review.models import Answer, Note, RecordEntry, Review, Text, TextBasis


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def section_in(text: Text | None) -> Section | None:
    """None if it was erased with a document."""
    if text is None or text.section is None:
        return None
    return Section.load(text.section)


def set_text(answer: Answer, section: Section, *, undoable: bool = True) -> None:
    """The caller must call `changed` afterwards."""
    basis = section.output.basis.union(section.label_basis)
    # This also keeps them from being deleted before the commit.
    record_seen(answer.result.run, basis)
    contents = dict(Document.objects.filter(pk__in=basis).values_list("pk", "content_id"))
    rest = section_without(section, basis - set(contents))
    before, stored = answer.current if undoable else None, rest and storable_json(rest.stored())
    answer.current = text = Text.objects.create(answer=answer, before=before, section=stored)
    TextBasis.objects.bulk_create(
        TextBasis(text=text, document_id=pk, content_id=content if pk in section.output.copied else None)
        for pk, content in contents.items()
    )


def entry_for(answer: Answer, action: RecordEntry.Action, by: str, model: str = "") -> RecordEntry:
    section = section_in(answer.current)
    return RecordEntry(
        review_id=answer.review_id,
        by=by,
        action=action,
        number=answer.number,
        text=answer.current,
        sha256=digest(section.output.text) if section else "",
        model=model,
    )


def record(review: Review, entry: RecordEntry, note: str = "") -> None:
    entry.review = review
    entry.save()
    if note and review.run_id:
        Note.objects.create(entry=entry, run_id=review.run_id, text=storable_json(note))


def changed(answer: Answer, action: RecordEntry.Action, by: str, *, note: str = "", model: str = "") -> None:
    answer.version += 1
    answer.save()
    record(answer.review, entry_for(answer, action, by, model), note)


def only_cited(output: Output) -> Output:
    """While an answer is reviewed, its sources keep their numbers, also those that it no longer cites."""
    used = sorted(number for number in cited(output.text) if 1 <= number <= len(output.sources))
    text = renumbered(output.text, {number: at for at, number in enumerate(used, 1)})
    return replace(output, text=text, sources=[output.sources[number - 1] for number in used])
