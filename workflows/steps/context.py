"""The context of a step's job: its row, its definition, and the starter's current permissions."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from agents.scopes import scope_of
from jobs.models import Job, Queue, Run
from jobs.runs import add_job
from jobs.work import Work, job
from knowledge.provenance import lost
from knowledge.scope import Scope
from knowledge.seen_documents import RefusalWithQuotes
from tenants.errors import Refusal
from tenants.models import Member
from workflows.definition import AiStep, Binding, Link
from workflows.engine import fail, finish, keep, step_of
from workflows.models import Item, Result
from workflows.output_access import fill, item_as_output, linked
from workflows.outputs import Output, no_longer_available, without


@dataclass
class StepContext:
    work: Work
    result: Result
    step: Any
    scope: Scope
    # Every document that the step accessed, and those whose text it received verbatim.
    documents: set[int]
    copied: set[int]
    # The combined basis of all its inputs.
    quoted: set[int] = field(default_factory=set)
    # Documents lost before it began. Its inputs were derived from them, but contain none of their text.
    lost_before: set[int] = field(default_factory=set)

    @property
    def run(self) -> Run:
        return self.work.run

    @property
    def item(self) -> Item | None:
        return self.result.item

    @property
    def reader(self) -> int | None:
        """The id of the member on whose instruction an aside runs."""
        return self.result.aside.get("reader") if self.result.aside else None

    @property
    def folder_id(self) -> int | None:
        return self.item.folder_id if self.item else None

    def admit(self, documents: Iterable[int]) -> None:
        """Refuses unless they can all be read."""
        if lost(self.scope, documents := set(documents)):
            raise Refusal(no_longer_available())
        self.documents |= documents

    def _available(self, output: Output) -> Output:
        self.lost_before |= lost(self.scope, set(output.documents) - self.documents)
        self.documents.update(output.documents)
        if rest := without(output, self.lost_before):
            return rest
        raise Refusal(no_longer_available())

    def admit_item(self) -> None:
        if item := self.item:
            if not item.label:
                raise Refusal(no_longer_available())
            self._available(item_as_output(item))

    def taken(self, output: Output) -> Output:
        """What remains of an earlier step's output under current permissions. Refuses if nothing does."""
        output = self._available(output)
        self.copied.update(output.copied)
        self.quoted.update(output.basis)
        return output

    def linked(self, link: Link) -> Output:
        return self.taken(linked(self.run, link, self.item))

    def filled(self, text: str) -> str:
        """An aside's texts were typed by a reviewer, so braces in them are not placeholders."""
        return text if self.result.aside else self.taken(fill(self.run, text, self.item)).text


def _gave_up(run: Run, failed: Job, reason: str) -> None:
    fail(run, Result.objects.get(pk=failed.args["result"]), reason)


def _fail_quoting(task: StepContext, refusal: RefusalWithQuotes) -> None:
    """Errors are stored permanently, so a reason that may quote a document is stored as erasable output."""
    documents, copied = task.documents.union(refusal.documents), task.copied.union(refusal.documents)
    reason = _("This step failed on the data that it read.") if documents else str(refusal)
    with task.work.commit() as run:
        if documents:
            with suppress(Refusal):
                quote = Output(documents=sorted(documents), copied=sorted(copied), notices=[str(refusal)])
                keep(run, task.result, replace(quote, quoted=sorted(task.quoted)))
        fail(run, task.result, reason)


def step_job(
    kind: str, queue: Queue, function: Callable[[StepContext], Output | None]
) -> Callable[[Run, Any, Result], None]:
    """Declares a step's job and returns its starter. `function` returns None if it has committed."""

    @job(kind, queue, failed=_gave_up, awaited=True)
    def handle(work: Work) -> None:
        result = Result.objects.select_related("item").get(pk=work.args["result"])
        assignment = StepContext(work, result, step_of(work.run, result), scope_of(work.run), set(), set())
        assignment.admit_item()
        try:
            output = function(assignment)
        except RefusalWithQuotes as refusal:
            return _fail_quoting(assignment, refusal)
        if output is not None:
            if not isinstance(assignment.step, AiStep):
                # A step without a model copies its inputs into its output.
                output = replace(output, quoted=sorted(assignment.quoted.union(output.quoted)))
            with work.commit() as run:
                finish(run, result, output)
        return None

    return lambda run, step, result: add_job(run, kind, result=result.pk)


def for_reader(scope: Scope, reader: int | None) -> Scope:
    """Work that another member has asked for finds only what they may read too."""
    if reader is None:
        return scope
    member = Member.objects.filter(pk=reader).first()
    return scope.shared_with(member) if member else scope.narrow(collections=[])


def bound_scope(scope: Scope, binding: Binding, folder_id: int | None) -> Scope:
    """Never the attached files: a questionnaire would be the best hit for each of its own questions."""
    if binding.current_folder:
        assert scope.member is not None
        folders = Scope.for_member(scope.member).folders().filter(collection__in=scope.collections())
        if folder := folders.filter(pk=folder_id or 0).first():
            return scope.narrow(folder=folder, subfolders=binding.subfolders)
        raise Refusal(_("This folder no longer exists, or you no longer have access to it."))
    if binding.profile:
        return scope.listed()
    return scope.within(collections=binding.collections, folders=binding.folders)
