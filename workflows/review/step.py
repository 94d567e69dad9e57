"""The Review step: copies the answers, pauses the run, and shows the starter its status."""

from itertools import count

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.blueprints import Appendix, Waiting
from agents.markdown import absolute
from agents.models import Profile
from agents.run_data import AnswerData
from jobs.models import Run
from knowledge.scope import Scope
from tenants.models import Group
from workflows import engine
from workflows.definition import ReviewStep
from workflows.kinds import StepKind, register
from workflows.models import Result
from workflows.output_access import link_before, linked
from workflows.outputs import Section
from workflows.review import access, revision
from workflows.review.models import Answer, RecordEntry, Review
from workflows.review.texts import changed, digest, record, section_in, set_text


def _start(run: Run, step: ReviewStep, result: Result) -> None:
    profile = Profile.objects.filter(pk=AnswerData.of(run).profile).first()
    facts = {
        "profile": profile.name if profile else "",
        "started_by": run.member.user.email if run.member else "",
        "by_group": step.group is not None,
        "group": Group.objects.filter(pk=step.group or 0).first(),
    }
    given = linked(run, step.answers or link_before(run, step.id))
    # It is there already if an item was retried.
    again = {"state": Review.State.OPEN, "closed_at": None}
    review, _new = Review.objects.update_or_create(
        run=run, step=step.id, defaults=again, create_defaults=facts
    )
    _take_over(review, result, given.sections or [Section("", given)])
    engine.wait(run, result)


def _take_over(review: Review, result: Result, sections: list[Section]) -> None:
    """An answer that a reviewer has changed stays with its question, even if a retry gives other items."""
    known = {answer.number: answer for answer in review.answers.select_related("current")}
    reviewed = {number: one for number, one in known.items() if one.current and one.current.before_id}
    unmatched = dict(reviewed)
    free = (number for number in count(1) if number not in reviewed)
    for section in sections:
        same = (number for number, answer in unmatched.items() if _is_about(answer, section))
        number = next(same, None) or next(free)
        unmatched.pop(number, None)
        _give(known.get(number) or Answer(review=review, result=result, number=number), section)
    review.answers.filter(number__gte=next(free)).exclude(number__in=reviewed).delete()


def _is_about(answer: Answer, section: Section) -> bool:
    if answer.item_id:
        return answer.item_id == section.item
    current = section_in(answer.current)
    return current is None or current.label == section.label


def _give(answer: Answer, section: Section) -> None:
    """A reviewer's edit stays the current text. Undo leads to the retry's result."""
    given = digest(repr((section.label, section.output.text, section.output.sources, section.error)))
    same, reviewers = answer.given_sha256 == given, answer.current
    answer.given_sha256, answer.item_id = given, section.item
    answer.save()
    if same:
        return
    set_text(answer, section, undoable=False)
    changed(answer, RecordEntry.Action.GIVEN, "")
    if reviewers and reviewers.before_id:
        reviewers.before, answer.current = answer.current, reviewers
        reviewers.save(update_fields=["before"])
        answer.save(update_fields=["current"])


def _review_of(run: Run, step: ReviewStep) -> Review | None:
    return Review.objects.filter(run=run, step=step.id).select_related("group", "run").first()


def _standing(review: Review) -> str:
    if review.group:
        return _("The answers wait for a review by the group “%(group)s”.") % {"group": review.group.name}
    return _("The answers wait for your review.")


def _render(run: Run, step: ReviewStep, result: Result, scope: Scope) -> str:
    review = _review_of(run, step)
    if review is None or scope.member is None:
        return ""
    context = {
        "review": review,
        "standing": _standing(review),
        "stuck": access.why_nobody_may(review),
        "last": review.entries.filter(number=None).last(),
        "opens": access.openable(scope.member).filter(pk=review.pk).exists(),
    }
    return render_to_string("review/step.html", context)


def _waiting(run: Run, step: ReviewStep, result: Result, scope: Scope) -> Waiting | None:
    if review := _review_of(run, step):
        return Waiting(
            access.why_nobody_may(review) or _standing(review), reverse("review:page", args=[review.pk])
        )
    return None


def _as_markdown(run: Run, step: ReviewStep, result: Result, scope: Scope) -> Appendix:
    if review := _review_of(run, step):
        url = absolute(reverse("review:page", args=[review.pk]))
        return Appendix(extra={"review": {"id": str(review.pk), "url": url}})
    return Appendix()


def close_reviews(run: Run) -> None:
    """Close the reviews that are still open when their run ends."""
    for review in Review.objects.filter(run=run):
        revision.drop_unfinished(review)
        if review.state == Review.State.OPEN:
            review.state, review.closed_at = Review.State.ENDED, timezone.now()
            review.save()
            record(review, RecordEntry(action=RecordEntry.Action.CLOSED))


register(
    StepKind(
        "review",
        _start,
        render=_render,
        as_markdown=_as_markdown,
        waiting=_waiting,
        refresh=_start,
        repeatable=False,
        aside_ended=revision.revision_ended,
    )
)
