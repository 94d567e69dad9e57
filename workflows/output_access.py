"""Reads the outputs of a run's steps: for later steps, and for a person under current permissions."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.models import Message
from agents.run_data import AnswerData
from agents.threads import own_message
from jobs.models import Run
from knowledge.provenance import lost
from knowledge.scope import Scope, not_available
from knowledge.viewer.html import viewer_url
from tenants.errors import Refusal
from tenants.models import Member
from workflows.definition import Link, LoopStep
from workflows.figures import format_numbers
from workflows.kinds import step_kinds
from workflows.models import Copy, Item, Result, State
from workflows.outputs import Output, OutputSource, no_longer_available, without
from workflows.placeholders import NoSuchPath, as_text, at_path, filled
from workflows.settings import RUN_KIND, definition_of
from workflows.validation import no_field


def own_workflow(member: Member, run_id: UUID | str) -> Message:
    message = own_message(member, run_id)
    if message.run.kind != RUN_KIND:
        raise not_available(run_id)
    return message


def result_of(run: Run, step_id: str, item: Item | None = None) -> Result:
    return Result.objects.get(run=run, step=step_id, item=item, aside__isnull=True)


def stored_output(result: Result) -> Output:
    """Refuses if it was removed with a document."""
    if result.output is None and result.state == State.DONE:
        raise Refusal(no_longer_available())
    return Output.load(result.output) if result.output else Output()


def linked(run: Run, link: Link, item: Item | None = None) -> Output:
    """An earlier step's output, with no check of rights. `item` is that of the step which asks."""
    definition = definition_of(run)
    step = definition.step(link.step)
    assert step is not None
    result = result_of(run, step.id, item if definition.loop_around(step.id) else None)
    own = step_kinds[step.kind].output
    return own(run, step, result, link.inner) if own else stored_output(result)


def link_before(run: Run, step_id: str) -> Link:
    """For a step that links nothing and works on the one before it."""
    return Link(step=definition_of(run).before(step_id)[-1].id)


def item_as_output(item: Item) -> Output:
    """The item as an output. Its label and value depend on the same documents as the loop's list."""
    copies = Copy.objects.filter(result__run=item.run_id, result__step=item.step, document__in=item.documents)
    contents = dict(copies.values_list("document_id", "content_id"))
    copied = sorted(pk for pk, content in contents.items() if content)
    return Output(item.label, item.value, documents=item.documents, copied=copied, quoted=sorted(contents))


def _readable_data(run: Run, step_id: str, output: Output) -> Any:
    """JSON holds a calculation's exact decimals as text."""
    data = output.data
    if types := result_of(run, step_id).details.get("types"):
        exact = {name for name, kind in types.items() if kind == "number"}
        data = [
            {name: Decimal(str(cell)) if cell and name in exact else cell for name, cell in row.items()}
            for row in data
        ]
    return format_numbers(data)


def fill(run: Run, text: str, item: Item | None = None, *, shown: bool = False) -> Output:
    """A text with its placeholders replaced, and the documents behind what replaced them.

    If it is `shown` to a person, and not given to a model or a search, its numbers are formatted.
    """
    used = []

    def value_of(name: str, path: str) -> str:
        if name == "request":
            return AnswerData.of(run).request
        output = item_as_output(item) if name == "item" and item else linked(run, Link(step=name), item)
        used.append(output)
        data = _readable_data(run, name, output) if shown else output.data
        try:
            return as_text(at_path(data, path)) if path else output.text
        except NoSuchPath:
            raise Refusal(no_field(path)) from None

    return Output(
        filled(text, value_of),
        documents=sorted({pk for output in used for pk in output.documents}),
        copied=sorted({pk for output in used for pk in output.copied}),
        quoted=sorted({pk for output in used for pk in output.basis}),
    )


def available(output: Output, scope: Scope) -> Output:
    """What the scope's member may currently read of it. Refuses if that is nothing."""
    if rest := without(output, lost(scope, output.documents)):
        return rest
    raise Refusal(no_longer_available())


@dataclass(frozen=True)
class ShownSource:
    number: int
    # A document's path, or a web page's title.
    name: str
    page: int | None
    url: str
    document: int | None

    @property
    def label(self) -> str:
        return _("%(name)s, page %(page)s") % vars(self) if self.page else self.name


def shown_sources(sources: Sequence[OutputSource], scope: Scope) -> list[ShownSource]:
    """Without those that the scope's member may not read. The others keep their numbers."""
    ids = {source.document for source in sources if source.document}
    documents = scope.documents().in_bulk(ids) if ids else {}
    shown = []
    for number, source in enumerate(sources, 1):
        if source.url:
            shown.append(ShownSource(number, source.title or source.url, None, source.url, None))
        elif document := documents.get(source.document):
            # The span is one of the content that was read, which a new version has replaced.
            spans = [(source.start, source.end)] if source.content == document.content_id else []
            url = viewer_url(document.pk, spans)
            shown.append(ShownSource(number, document.path, source.page, url, document.pk))
    return shown


def items_of(run: Run, loop: LoopStep) -> QuerySet[Item]:
    return Item.objects.filter(run=run, step=loop.id)
