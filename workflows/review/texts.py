"""Keeps the versions of an answer's text, and writes the record. The run is locked for all that writes."""

from dataclasses import asdict, replace
from hashlib import sha256

from knowledge.models import Document
from tenants.storable import storable_json
from workflows.outputs import Output, Section, cited, renumbered
from workflows.review.models import Answer, Entry, Note, Quoted, Review, Text


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def section_in(text: Text | None) -> Section | None:
    """None if it went with a document."""
    if text is None or text.section is None:
        return None
    return Section(**{**text.section, "output": Output.load(text.section["output"])})


def set_text(answer: Answer, section: Section, *, undoable: bool = True) -> None:
    """To be followed by `changed`."""
    stored = storable_json({**asdict(section), "output": replace(section.output, sections=[]).stored()})
    before = answer.current if undoable else None
    answer.current = Text.objects.create(answer=answer, before=before, section=stored)
    if section.output.copied:
        known = Quoted.objects.filter(answer=answer).values("document")
        new = Document.objects.filter(pk__in=section.output.copied).exclude(pk__in=known)
        pairs = new.values_list("pk", "content_id")
        Quoted.objects.bulk_create(Quoted(answer=answer, document_id=pk, content_id=c) for pk, c in pairs)


def entry_for(answer: Answer, action: Entry.Action, by: str, model: str = "") -> Entry:
    section = section_in(answer.current)
    return Entry(
        review_id=answer.review_id,
        by=by,
        action=action,
        number=answer.number,
        text=answer.current,
        sha256=digest(section.output.text) if section else "",
        model=model,
    )


def record(review: Review, entry: Entry, note: str = "") -> None:
    entry.review = review
    entry.save()
    if note and review.run_id:
        Note.objects.create(entry=entry, run_id=review.run_id, text=storable_json(note))


def changed(answer: Answer, action: Entry.Action, by: str, *, note: str = "", model: str = "") -> None:
    answer.version += 1
    answer.save()
    record(answer.review, entry_for(answer, action, by, model), note)


def only_cited(output: Output) -> Output:
    """While an answer is reviewed, its sources keep their numbers, also those that it no longer cites."""
    used = sorted(number for number in cited(output.text) if 1 <= number <= len(output.sources))
    text = renumbered(output.text, {number: at for at, number in enumerate(used, 1)})
    return replace(output, text=text, sources=[output.sources[number - 1] for number in used])
