"""Has a model revise an answer, as work on the side of the waiting step."""

from dataclasses import replace

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.models import Loop
from jobs.models import Job, Run
from providers.choice import choose_platforms
from providers.connection import environment_model
from providers.prompt_files import Prompts
from tenants.errors import Refusal
from tenants.models import Member
from workflows import engine
from workflows.definition import AiStep, Binding, LoopStep, ReviewStep, SearchStep, Step
from workflows.models import Result, State
from workflows.output_access import link_before, stored_output
from workflows.outputs import Section, no_longer_available, with_sources
from workflows.review.markup import self_contained
from workflows.review.models import Answer, RecordEntry, Review
from workflows.review.texts import changed, section_in, set_text
from workflows.settings import definition_of


def revision_model(step: ReviewStep) -> str:
    """Its name and where it processes data, or "" if there is none to revise with."""
    choice = choose_platforms(step.revision_endpoint) if step.may_revise else None
    if choice is None:
        return ""
    if choice.endpoint is None:
        return environment_model() if choice.source == "environment" else ""
    place = choice.endpoint.location or _("not stated")
    return _("%(name)s, place of processing: %(place)s") % {"name": choice.endpoint.name, "place": place}


def _binding(run: Run, step: ReviewStep) -> Binding:
    """A revision may search the same knowledge as the steps that produced the answer."""
    definition = definition_of(run)
    maker = definition.step((step.answers or link_before(run, step.id)).step)
    if isinstance(maker, ReviewStep):
        return _binding(run, maker)
    steps: list[Step | None] = [*maker.steps] if isinstance(maker, LoopStep) else [maker]
    if isinstance(maker, AiStep):
        steps[:0] = [definition.step(link.step) for link in maker.context]
    bindings = [one.binding for one in steps if isinstance(one, AiStep | SearchStep) and one.binding.binds]
    return bindings[-1] if bindings else Binding()


def start_revision(
    *, run: Run, step: ReviewStep, answer: Answer, section: Section, actor: Member, instruction: str
) -> None:
    choice = choose_platforms(step.revision_endpoint)
    ai = AiStep(
        id=step.id,
        prompt=Prompts(__file__)("revise", instruction=instruction),
        endpoint=choice.endpoint.pk if choice and choice.endpoint else step.revision_endpoint,
        controller=step.revision_controller,
        binding=_binding(run, step),
        query=f"{section.label[:250]} {instruction}".strip()[:500],
    )
    given = [Section("The answer under review", replace(section.output, notices=[]))]
    # With `reader`, the model finds only what both the starter and this reviewer may read.
    engine.start_aside(
        run,
        answer.result,
        ai,
        given=given,
        item=answer.item,
        answer=answer.pk,
        reader=actor.pk,
        model=revision_model(step),
    )


def revision_ended(run: Run, step: ReviewStep, row: Result) -> None:
    assert row.aside is not None
    answer = Answer.objects.filter(pk=row.aside["answer"]).select_related("current", "review").first()
    if answer and answer.revising_for:
        by, answer.revising_for = answer.revising_for, ""
        try:
            set_text(answer, _revised(section_in(answer.current), row))
        except Refusal as refusal:
            answer.revision_error = str(refusal)
        action = RecordEntry.Action.REVISION_FAILED if answer.revision_error else RecordEntry.Action.REVISED
        changed(answer, action, by, note=answer.revision_error, model=row.aside["model"])
    _empty(Result.objects.filter(pk=row.pk))


def _revised(section: Section | None, row: Result) -> Section:
    if row.state == State.FAILED or section is None:
        raise Refusal(row.error or no_longer_available())
    old, new = section.output, self_contained(stored_output(row))
    # Sources keep their numbers, so that the difference shows only what has changed.
    known = {source: number for number, source in enumerate(dict.fromkeys(old.sources), 1)}
    output = replace(
        old,
        text=with_sources(new, known),
        data=None,
        copied=[],
        quoted=new.quoted,
        sources=list(known),
        documents=sorted({*old.documents, *new.documents}),
        notices=list(dict.fromkeys([*([] if old.copied else old.notices), *new.notices])),
    )
    return replace(section, output=output, error="")


def _empty(rows: QuerySet[Result]) -> None:
    """Clears the revision's rows: their copies of the answer would survive deletion of its documents."""
    rows.update(aside={}, output=None, details={})


def stop_revision(run: Run, answer: Answer) -> None:
    """A cancelled job can commit nothing, so a reply that still arrives is dropped."""
    rows = Result.objects.filter(run=run, aside__answer=answer.pk)
    for row in rows:
        loop = row.details.get("loop", 0)
        jobs = run.jobs.filter(Q(args__result=row.pk) | Q(args__loop=loop), state__in=Job.OPEN)
        jobs.update(state=Job.State.CANCELLED, holds_slot=False)
        Loop.objects.filter(pk=loop).update(messages=[], state={}, text="", outcome=Loop.Outcome.FAILED)
    rows.update(state=State.FAILED)
    _empty(rows)
    answer.revising_for = ""


def drop_unfinished(review: Review) -> None:
    review.answers.exclude(revising_for="").update(revising_for="")
    _empty(Result.objects.filter(run=review.run_id, step=review.step, aside__isnull=False))
