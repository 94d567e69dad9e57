"""The Loop step. Items run up to its parallelism, and each one that ends starts the next."""

from collections import defaultdict
from dataclasses import replace

from django.db.models import Count
from django.utils.translation import gettext as _

from agents.scopes import scope_of
from agents.threads import set_answer
from jobs.events import emit
from jobs.models import Run
from knowledge.provenance import lost
from tenants.errors import Refusal
from workflows import engine
from workflows.definition import AiStep, LoopStep
from workflows.kinds import StepKind, register
from workflows.models import Item, Result, State
from workflows.output_access import items_of, result_of, stored_output
from workflows.outputs import Output, Section, joined, lost_label, no_longer_available, of_sections
from workflows.settings import definition_of
from workflows.steps.folders import LoopFolder, folders_below
from workflows.steps.items import from_folders, from_list
from workflows.steps.outages import check_for_outage
from workflows.validation import most_items, most_parallel


def _prepare(run: Run, loop: LoopStep, result: Result) -> None:
    if loop.source == "folders":
        result.details["folders"] = folders_below(scope_of(run), loop)


def _start(run: Run, loop: LoopStep, result: Result) -> None:
    if loop.source == "folders":
        found = from_folders(run, loop, [LoopFolder(*place) for place in result.details["folders"]])
    else:
        found = from_list(run, loop)
    if lost(scope_of(run), found.origin.basis):
        raise Refusal(no_longer_available())
    if len(found.items) > (most := min(loop.max_items, most_items())):
        message = _(
            "There are %(count)s items, and this loop takes at most %(limit)s. None was run. "
            "Ask for fewer, or ask an admin to raise the maximum."
        )
        raise Refusal(message % {"count": len(found.items), "limit": most})
    # The loop's own output holds only notices; the items' answers are read from their rows.
    own = Output(
        documents=found.origin.documents,
        copied=found.origin.copied,
        quoted=sorted(found.origin.basis),
        notices=found.notices,
    )
    if not found.items:
        result.details["ends_run"] = True
        set_answer(run, _("“%(name)s” found no items, so there was nothing to do.") % {"name": loop.title})
        return engine.finish(run, result, own)
    engine.keep(run, result, own)
    result.save()
    for position, item in enumerate(found.items):
        item.run, item.tenant_id, item.step, item.position = run, run.tenant_id, loop.id, position
    Item.objects.bulk_create(found.items, batch_size=500)
    return open_items(run, loop)


def parallelism_of(loop: LoopStep) -> int:
    return min(loop.parallelism, most_parallel())


def _ready_ahead(run: Run, loop: LoopStep, parallelism: int) -> int:
    """How many extra items to queue, if each is one model call and slots enforce the parallelism."""
    only, *others = loop.steps
    if others or not isinstance(only, AiStep) or run.slot_limit > parallelism:
        return 0
    return parallelism // 2 if (only.controller or definition_of(run).controller) == "single" else 0


def open_items(run: Run, loop: LoopStep) -> None:
    items, parallelism = items_of(run, loop), parallelism_of(loop)
    free = parallelism + _ready_ahead(run, loop, parallelism) - items.filter(state=State.RUNNING).count()
    for item in items.filter(state=State.PENDING)[: max(free, 0)]:
        _open(run, loop, item)
    emit(run, "workflow_activity")


def _open(run: Run, loop: LoopStep, item: Item) -> None:
    """An item that is retried goes on at the inner step that failed."""
    done = 0
    if item.error:
        item.results.filter(aside__isnull=True, state=State.FAILED).delete()
        done = item.results.filter(aside__isnull=True).count()
    item.state, item.error = State.RUNNING, ""
    item.save(update_fields=["state", "error"])
    engine.start(run, loop.steps[done], Result(run=run, step=loop.steps[done].id, item=item))


def _inner_ended(run: Run, loop: LoopStep, result: Result) -> None:
    _advance_item(run, loop, result)
    check_for_outage(run, loop, result)


def _advance_item(run: Run, loop: LoopStep, result: Result) -> None:
    item = result.item
    assert item is not None
    at = [step.id for step in loop.steps].index(result.step)
    if result.state == State.DONE and at + 1 < len(loop.steps):
        engine.start(run, loop.steps[at + 1], Result(run=run, step=loop.steps[at + 1].id, item=item))
        return emit(run, "workflow_activity")
    item.state = result.state
    if result.state == State.FAILED:
        item.error = f"{loop.steps[at].title}: {result.error}" if len(loop.steps) > 1 else result.error
    item.save(update_fields=["state", "error"])
    counts = dict(items_of(run, loop).values_list("state").annotate(Count("pk")).order_by())
    done, failed, total = counts.get(State.DONE, 0), counts.get(State.FAILED, 0), sum(counts.values())
    emit(run, "workflow_item", number=item.position + 1, state=item.state, done=done + failed, total=total)
    if counts.get(State.PENDING):
        _open(run, loop, items_of(run, loop).filter(state=State.PENDING)[0])
    elif failed == total:
        reason = _("Every item failed. The first: %(reason)s") % {"reason": items_of(run, loop)[0].error}
        engine.fail(run, result_of(run, loop.id), reason)
    elif done + failed == total:
        engine.finish(run, result_of(run, loop.id), None)
    return None


def section_of(loop: LoopStep, item: Item, results: dict[str, Result], inner: str | None = None) -> Section:
    """`results` are the item's, by their steps. A failed item keeps those of its picked steps that ran."""
    picked = [inner] if inner else loop.result or [loop.steps[-1].id]
    ran = [results[step] for step in picked if step in results and results[step].state != State.FAILED]
    try:
        outputs = [stored_output(result) for result in ran]
    except Refusal as refusal:
        return Section(item.label, Output(documents=item.documents), item.pk, str(refusal))
    output = joined([Output(documents=item.documents), *outputs])
    fields = {key: value for one in outputs if isinstance(one.data, dict) for key, value in one.data.items()}
    return Section(item.label, replace(output, data=fields or None), item.pk, item.error)


def _output(run: Run, loop: LoopStep, result: Result, inner: str | None) -> Output:
    own = Output.load(result.output) if result.output else Output()
    results: dict[int | None, dict[str, Result]] = defaultdict(dict)
    for one in Result.objects.filter(run=run, item__step=loop.id, aside__isnull=True):
        results[one.item_id][one.step] = one
    sections = [
        replace(
            section_of(loop, item, results[item.pk], inner),
            label=item.label or lost_label(),
            label_basis=sorted(own.basis.intersection(item.documents)),
        )
        for item in items_of(run, loop)
    ]
    whole = of_sections(sections, notices=own.notices)
    return replace(whole, documents=sorted({*whole.documents, *own.documents}))


register(StepKind("loop", _start, prepare=_prepare, output=_output, inner_ended=_inner_ended))
