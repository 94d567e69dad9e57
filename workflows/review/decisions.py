"""A reviewer's actions. Each checks permission under the run's lock, and writes the audit record."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agents.threads import set_answer
from jobs.models import Run
from jobs.runs import end_run, locked
from knowledge.provenance import lost
from knowledge.scope import Scope, not_available
from tenants.audit import audit
from tenants.errors import Conflict, Forbidden, Refusal
from tenants.models import Member
from tenants.storable import storable_json
from workflows import engine
from workflows.definition import ReviewStep
from workflows.output_access import available, link_before, linked, result_of
from workflows.outputs import Output, Section, no_longer_available, of_sections, section_without
from workflows.review import access, revision
from workflows.review.markup import self_contained
from workflows.review.models import Answer, RecordEntry, Review
from workflows.review.texts import changed, entry_for, only_cited, record, section_in, set_text
from workflows.settings import definition_of

LONGEST_ANSWER = 100_000
LONGEST_NOTE = 4_000


def step_of(review: Review) -> ReviewStep:
    assert review.run is not None
    step = definition_of(review.run).step(review.step)
    assert isinstance(step, ReviewStep)
    return step


def lost_to_starter(review: Review, sections: list[Section | None]) -> set[int]:
    """Those documents behind the answers which the run may no longer use."""
    behind = {pk for one in sections if one for pk in (*one.output.documents, *one.label_basis)}
    return lost(Scope.for_member(review.run.member), behind) if review.run and review.run.member else behind


@contextmanager
def _deciding(
    actor: Member, review_id: UUID | str, *, or_starter: bool = False
) -> Iterator[tuple[Run, Review]]:
    run_id, language = access.open_review(actor, review_id).run_id, translation.get_language()
    assert run_id is not None
    with locked(run_id) as run, translation.override(language):
        # Check again: a revision may have added documents while we waited for the lock.
        review = access.open_review(actor, review_id)
        if not (or_starter and access.is_starter(actor, review)):
            access.require_reviewer(actor, review)
        if review.state != Review.State.OPEN or run.ended:
            raise Conflict(_("This review is closed, so nothing was changed."))
        yield run, review


@dataclass(frozen=True)
class SeenVersion:
    """An answer and the version of it that the person saw, for optimistic locking."""

    review: UUID | str
    number: int
    version: int


@contextmanager
def _changing(
    actor: Member, seen: SeenVersion, *, while_revised: bool = False
) -> Iterator[tuple[Run, ReviewStep, Answer]]:
    with _deciding(actor, seen.review) as (run, review):
        answer = review.answers.select_related("current").filter(number=seen.number).first()
        if answer is None:
            raise not_available(seen.number)
        if answer.revising_for and not while_revised:
            raise Conflict(_("A model is revising this answer. Wait for it, and then try again."))
        if answer.version != seen.version:
            by = review.entries.filter(number=answer.number).values_list("by", flat=True).last()
            message = _("%(who)s has changed this answer in the meantime. Read it, and then try again.")
            raise Conflict(message % {"who": by or _("The workflow")})
        answer.revision_error = ""
        yield run, step_of(review), answer


def _typed(text: str, longest: int) -> str:
    text = storable_json(text).replace("\r\n", "\n").strip("\n").rstrip()
    if len(text) > longest:
        message = _("This text has %(count)s characters, and may have at most %(limit)s. Shorten it.")
        raise Refusal(message % {"count": len(text), "limit": longest})
    return text


def _workable(answer: Answer) -> tuple[Section, set[int]]:
    """The answer as it is stored, and the documents behind it that are lost."""
    if answer.rejected:
        raise Refusal(_("This answer is rejected. Take the rejection back first."))
    section = section_in(answer.current)
    closed = lost_to_starter(answer.review, [section])
    if section is None or section_without(section, closed) is None:
        raise Refusal(no_longer_available())
    return section, closed


def edit(*, actor: Member, seen: SeenVersion, text: str) -> None:
    with _changing(actor, seen) as (_run, step, answer):
        if not step.may_edit:
            raise Forbidden(_("In this review, answers cannot be edited."))
        section, closed = _workable(answer)
        if not (text := _typed(text, max(LONGEST_ANSWER, len(section.output.text)))):
            raise Refusal(_("The answer is empty. Write one, or reject it."))
        if text != section.output.text or section.error:
            # A person's text has no fields, and depends only on the documents that it cites.
            old = section.output
            written = Output(
                text, None, old.sources, old.documents, notices=[] if old.copied else old.notices
            )
            if written.basis & closed:
                raise Refusal(
                    _("Your text cites a source that is no longer available. Remove that citation.")
                )
            set_text(answer, replace(section, output=written, error=""))
            changed(answer, RecordEntry.Action.EDITED, actor.user.email)


def revise(*, actor: Member, seen: SeenVersion, instruction: str) -> None:
    with _changing(actor, seen) as (run, step, answer):
        if not step.may_revise:
            raise Forbidden(_("In this review, answers cannot be revised by a model."))
        if not (model := revision.revision_model(step)):
            raise Refusal(_("No model is set for revisions. An admin can set one up."))
        if not (instruction := _typed(instruction, LONGEST_NOTE)):
            raise Refusal(_("Say what should change."))
        section, answer.revising_for = section_without(*_workable(answer)), actor.user.email
        assert section is not None
        changed(answer, RecordEntry.Action.INSTRUCTED, actor.user.email, note=instruction, model=model)
        revision.start_revision(
            run=run, step=step, answer=answer, section=section, actor=actor, instruction=instruction
        )


def cancel_revision(*, actor: Member, seen: SeenVersion) -> None:
    """The answer stays as it was before the instruction."""
    with _changing(actor, seen, while_revised=True) as (run, _step, answer):
        if not answer.revising_for:
            raise Refusal(_("No model is revising this answer."))
        revision.stop_revision(run, answer)
        changed(answer, RecordEntry.Action.REVISION_CANCELLED, actor.user.email)


def undo(*, actor: Member, seen: SeenVersion) -> None:
    """Takes back the last edit or revision. The text that it leaves stays in the record."""
    with _changing(actor, seen) as (_run, _step, answer):
        if answer.rejected or answer.current is None or answer.current.before is None:
            raise Refusal(_("There is no change to undo."))
        answer.current = answer.current.before
        changed(answer, RecordEntry.Action.UNDONE, actor.user.email)


def set_rejected(*, actor: Member, seen: SeenVersion, rejected: bool, reason: str = "") -> None:
    with _changing(actor, seen) as (_run, _step, answer):
        if answer.rejected != rejected:
            answer.rejected = rejected
            action = RecordEntry.Action.REJECTED if rejected else RecordEntry.Action.RESTORED
            changed(answer, action, actor.user.email, note=_typed(reason, LONGEST_NOTE))


def confirm(*, actor: Member, review_id: UUID | str, version: int) -> None:
    """`version` is the sum of the answers' versions, which only grow: nobody confirms an unseen change."""
    with _deciding(actor, review_id) as (run, review):
        answers = list(review.answers.select_related("current", "item"))
        if run.state != Run.State.WAITING:
            raise Conflict(_("An answer is still being worked on. Confirm once it is there."))
        if version != sum(answer.version for answer in answers):
            raise Conflict(_("Answers have changed since you loaded them. Read them, and confirm again."))
        sections = [section_in(answer.current) for answer in answers]
        closed = lost_to_starter(review, sections)
        pairs = [
            (answer, section if section_without(section, closed) else None)
            for answer, section in zip(answers, sections, strict=True)
        ]
        if gone := [str(answer.number) for answer, section in pairs if not (section or answer.rejected)]:
            message = _(
                "These answers used a document that is no longer available. Reject them: %(numbers)s."
            )
            raise Refusal(message % {"numbers": ", ".join(gone)})
        accepted = [answer for answer, one in pairs if one and not (answer.rejected or one.error)]
        RecordEntry.objects.bulk_create(
            entry_for(one, RecordEntry.Action.ACCEPTED, actor.user.email) for one in accepted
        )
        _close(actor, review, Review.State.CONFIRMED, RecordEntry.Action.CONFIRMED)
        with translation.override(run.language):
            result = result_of(run, review.step)
            reviewed = [_reviewed(answer, section) for answer, section in pairs]
            output = of_sections(reviewed, notices=general_notices(run, review.step))
            # A single text stays one, with its fields if nobody has changed it.
            whole = reviewed[0].label or len(reviewed) > 1
            engine.finish(run, result, output if whole else replace(output, data=reviewed[0].output.data))


def general_notices(run: Run, step_id: str) -> list[str]:
    """Notices about all answers, such as unmatched names. They may quote documents, so are not copied."""
    step = definition_of(run).step(step_id)
    assert isinstance(step, ReviewStep)
    if run.member is None:
        return []
    try:
        given = available(
            linked(run, step.answers or link_before(run, step.id)), Scope.for_member(run.member)
        )
    except Refusal:
        return []
    own = {text for section in given.sections for text in section.output.notices}
    return [text for text in given.notices if given.sections and not any(map(text.endswith, own))]


def _reviewed(answer: Answer, section: Section | None) -> Section:
    if section and not answer.rejected:
        output = self_contained(section.output)
        return replace(
            section, output=only_cited(output) if answer.current and answer.current.before_id else output
        )
    # The heading stays, so that nothing is dropped silently.
    if given := section_in(answer.current):
        return replace(given, output=Output(), error=_rejected())
    return Section(_("Answer %(number)s") % {"number": answer.number}, Output(), answer.item_id, _rejected())


def _rejected() -> str:
    return _("Rejected in the review.")


def end(*, actor: Member, review_id: UUID | str, reason: str = "") -> None:
    """No later step runs. The starter can do this too, as they can stop any run of theirs."""
    with _deciding(actor, review_id, or_starter=True) as (run, review):
        _close(actor, review, Review.State.ENDED, RecordEntry.Action.ENDED, _typed(reason, LONGEST_NOTE))
        with translation.override(run.language):
            set_answer(run, _("The run was ended in its review."))
        end_run(run, Run.State.STOPPED)


def _close(
    actor: Member, review: Review, state: Review.State, action: RecordEntry.Action, note: str = ""
) -> None:
    review.state, review.closed_at = state, timezone.now()
    review.save(update_fields=["state", "closed_at"])
    record(review, RecordEntry(by=actor.user.email, action=action), note)
    if state == Review.State.CONFIRMED:
        audit(actor, "review.confirmed", review=str(review.pk), profile=review.profile)
    else:
        audit(actor, "review.ended", review=str(review.pk), profile=review.profile)
