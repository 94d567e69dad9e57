"""Checks a definition in the current tenant. Errors prevent saving; warnings do not."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from knowledge.datasets.query_runner import check_select
from knowledge.models import Collection, Folder
from providers.endpoints import choosable_endpoints
from tenants.ceilings import ceiling
from tenants.errors import Refusal
from tenants.models import Group
from workflows import definition as d
from workflows.placeholders import NoSuchPath, at_path, list_at, placeholders_in

MOST_HITS = {"search": 50, "web": 20}
# For a tenant whose ceilings were emptied.
MOST_PARALLEL, MOST_ITEMS = 256, 10_000


@dataclass(frozen=True)
class Fault:
    step: str
    # The name of the step's field, or empty for the step as a whole.
    field: str
    message: str
    # The step's title.
    title: str = ""

    def __str__(self) -> str:
        return f"{self.title}: {self.message}"


@dataclass
class ValidationResult:
    errors: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)

    def raise_errors(self) -> None:
        if self.errors:
            raise Refusal(" ".join(map(str, self.errors)))


def most_parallel() -> int:
    return ceiling("max_loop_parallelism") or MOST_PARALLEL


def most_items() -> int:
    return ceiling("max_loop_items") or MOST_ITEMS


def check(definition: d.Definition, *, saving: bool = True) -> ValidationResult:
    """At the start of a run (not `saving`), lowered ceilings apply and SQL is checked on execution."""
    checked = ValidationResult()
    ids = Counter([*d.RESERVED_IDS, *(step.id for step, _loop in definition.walk())])
    for step, loop in definition.walk():
        one = _StepCheck(definition, step, loop, checked, saving)
        if ids[step.id] > 1:
            one.error("", _("The id “%(id)s” is taken. Give the step another.") % {"id": step.id})
        else:
            getattr(one, step.kind)(step)
    return checked


def example_of(step: d.Step) -> Any:
    """The shape of a step's data, with each value's type in its place. None where only a run can tell."""

    def value(one: d.OutputField | d.RecordField) -> Any:
        if isinstance(one, d.OutputField) and one.type == "records":
            return [{inner.name: value(inner) for inner in one.fields}]
        return ["text"] if one.type == "texts" else one.type

    if isinstance(step, d.AiStep) and step.output == "structured":
        return {one.name: value(one) for one in step.fields}
    if step.kind in MOST_HITS:
        where = (
            {"path": "text", "page": "number"} if step.kind == "search" else {"title": "text", "url": "text"}
        )
        return {"query": "text", "results": [{**where, "text": "text"}]}
    return None


def gives_data(step: d.Step) -> bool:
    """Whether its output has values beside its text, in which a path can find something."""
    return step.output == "structured" if isinstance(step, d.AiStep) else step.kind != "report"


@dataclass
class _StepCheck:
    definition: d.Definition
    step: d.Step
    around: d.LoopStep | None
    checked: ValidationResult
    saving: bool

    def error(self, name: str, message: str) -> None:
        self.checked.errors.append(Fault(self.step.id, name, message, self.step.title))

    def warn(self, name: str, message: str) -> None:
        self.checked.warnings.append(Fault(self.step.id, name, message, self.step.title))

    def ai(self, step: d.AiStep) -> None:
        self.text("prompt", step.prompt, missing=_("Write a prompt."))
        self.text("query", step.query)
        self.endpoint("endpoint", step.endpoint)
        self.binding(step.binding)
        for link in step.context:
            self.link("context", link)
        if step.mode == "deep" and self.around:
            self.error("mode", _("Deep analysis is not offered inside a loop. Choose Fast or Thorough."))
        if step.controller == "tools" and not step.binding.binds:
            self.warn("controller", _("Nothing is bound that a tool loop could search, so one call is made."))
        if step.output == "structured":
            self.field_names([one.name for one in step.fields])
            for records in (one for one in step.fields if one.type == "records"):
                self.field_names([one.name for one in records.fields])

    def search(self, step: d.SearchStep) -> None:
        self.web(step)
        self.binding(step.binding)
        if not step.binding.binds:
            self.error("binding", _("Choose where to search."))

    def web(self, step: d.WebStep | d.SearchStep) -> None:
        self.text("query", step.query, missing=_("Write what to search for."))
        self.number("limit", step.limit, MOST_HITS[step.kind])

    def calculation(self, step: d.CalculationStep) -> None:
        if not step.sql.strip():
            self.error("sql", _("Write one SELECT."))
        elif self.saving:
            try:
                check_select(step.sql)
            except Refusal as refusal:
                self.error("sql", str(refusal))
        if step.collection and not Collection.objects.filter(pk=step.collection, listed=True).exists():
            self.error("collection", _("A chosen collection or folder no longer exists. Choose again."))
        names = [table.name.strip().casefold() for table in step.tables]
        if "" in names or len({*names, *d.RESERVED_IDS}) < len(names) + len(d.RESERVED_IDS):
            self.error("tables", _("Give each table a name of its own, other than “request” and “item”."))
        for table in step.tables:
            self.list_in("tables", "tables", table.step, table.path)

    def loop(self, step: d.LoopStep) -> None:
        if step.source == "folders":
            self.folders(step)
        elif step.list_step is None:
            self.error("list_step", _("Choose the step whose output holds the list."))
        elif (entries := self.list_in("list_step", "path", step.list_step, step.path)) and step.label_field:
            self.path("label_field", entries[0], step.label_field)
        if not 1 <= len(step.steps) <= d.MOST_INNER_STEPS:
            self.error("steps", _("A loop has 1 to %(limit)s inner steps.") % {"limit": d.MOST_INNER_STEPS})
        self.under_ceiling("parallelism", _("Parallelism"), step.parallelism, most_parallel())
        self.under_ceiling("max_items", _("Maximum number of items"), step.max_items, most_items())
        if step.missing:
            self.error(
                "result", _("“Result per item” names an inner step that is missing. Remove the entry.")
            )
        if len(set(step.result)) < len(step.result):
            self.error("result", _("“Result per item” names an inner step twice."))
        if not step.result and (hidden := _hidden_results(step)):
            message = _("Only the last step counts, which hides the result of %(names)s. Pick what is shown.")
            self.warn("result", message % {"names": ", ".join(f"“{one.title}”" for one in hidden)})

    def folders(self, step: d.LoopStep) -> None:
        if step.root and not Folder.objects.filter(pk=step.root).exists():
            self.error("root", _("A chosen collection or folder no longer exists. Choose again."))
        if step.depth is not None:
            self.number("depth", step.depth, 100)
        if step.names_step and (source := self.link("names_step", d.Link(step=step.names_step))):
            self.path_in("names_path", source, step.names_path)

    def review(self, step: d.ReviewStep) -> None:
        self.links_or_step_before("answers", [step.answers] if step.answers else [])
        self.endpoint("revision_endpoint", step.revision_endpoint if step.may_revise else None)
        if step.group and not Group.objects.filter(pk=step.group).exists():
            self.error("group", _("This group no longer exists. Choose the reviewers again."))

    def report(self, step: d.ReportStep) -> None:
        self.links_or_step_before("parts", step.parts)
        for name in ("heading", "introduction", "closing"):
            self.text(name, getattr(step, name))

    def links_or_step_before(self, name: str, links: list[d.Link]) -> None:
        for link in links:
            self.link(name, link)
        if not links and not self.definition.before(self.step.id):
            self.error(name, _("This step needs an earlier one to work on."))

    def link(self, name: str, link: d.Link) -> d.Step | None:
        target = next((step for step in self.definition.before(self.step.id) if step.id == link.step), None)
        if target is None:
            self.error(name, _("A linked step is missing, or does not come before this one. Link another."))
        elif link.inner and all(inner.id != link.inner for inner in getattr(target, "steps", ())):
            self.error(name, _("“%(name)s” has no such inner step. Choose again.") % {"name": target.title})
        else:
            self.reviewed(name, target)
        return target

    def reviewed(self, name: str, target: d.Step) -> None:
        for before, review in pairwise(self.definition.before(self.step.id)):
            if (
                isinstance(review, d.ReviewStep)
                and (review.answers or d.Link(step=before.id)).step == target.id
            ):
                message = _("“%(name)s” gives the text from before the review. Link “%(review)s” instead.")
                self.warn(name, message % {"name": target.title, "review": review.title})

    def list_in(self, name: str, path_name: str, step_id: str, path: str) -> list[Any]:
        source = self.link(name, d.Link(step=step_id))
        if source and not gives_data(source):
            self.error(
                name, _("“%(name)s” gives only text. Give it a structured output.") % {"name": source.title}
            )
        elif source and (example := example_of(source)) is not None:
            try:
                return list_at(example, path)
            except NoSuchPath:
                self.error(path_name, no_list(source, path))
        return []

    def path_in(self, name: str, source: d.Step, path: str) -> None:
        if path and (example := example_of(source) if gives_data(source) else "") is not None:
            self.path(name, example, path)

    def path(self, name: str, example: Any, path: str) -> None:
        try:
            at_path(example, path)
        except NoSuchPath:
            self.error(name, no_field(path))

    def text(self, name: str, text: str, missing: str = "") -> None:
        if missing and not text.strip():
            self.error(name, missing)
        earlier = {step.id: step for step in self.definition.before(self.step.id)}
        for key, path in placeholders_in(text):
            if key in earlier:
                self.path_in(name, earlier[key], path)
                self.reviewed(name, earlier[key])
            elif key != "request" and not (key == "item" and self.around):
                known = ["request", *(["item"] if self.around else []), *earlier]
                message = _("There is no placeholder “%(name)s” here. Choose from: %(names)s.")
                self.error(name, message % {"name": key, "names": ", ".join(known)})

    def field_names(self, names: list[str]) -> None:
        if not names:
            self.error("fields", _("A structured output and each list of records need at least one field."))
        elif len(set(names)) < len(names) or any(not n.strip() or set(n) & set(".[]{}$") for n in names):
            self.error("fields", _("Give each field a name of its own, without dots, brackets and “$”."))

    def binding(self, binding: d.Binding) -> None:
        if binding.current_folder and not (self.around and self.around.source == "folders"):
            self.error("binding", _("Only a step inside a loop over folders can bind the current folder."))
        for model, ids in ((Collection, binding.collections), (Folder, binding.folders)):
            if ids and model.objects.filter(pk__in=ids).count() < len(set(ids)):
                self.error("binding", _("A chosen collection or folder no longer exists. Choose again."))

    def endpoint(self, name: str, endpoint: int | None) -> None:
        if endpoint is not None and not choosable_endpoints().filter(pk=endpoint).exists():
            self.error(name, _("This model is not available. Choose another."))

    def number(self, name: str, value: int, most: int) -> None:
        if not 1 <= value <= most:
            self.error(name, _("Enter a number from 1 to %(limit)s.") % {"limit": most})

    def under_ceiling(self, name: str, label: str, value: int, most: int) -> None:
        if value < 1:
            self.number(name, value, most)
        elif value > most and self.saving:
            message = _(
                "“%(name)s” can be at most %(limit)s in this tenant. A sysadmin can raise the ceiling."
            )
            self.error(name, message % {"name": label, "limit": most})


def no_list(source: d.Step, path: str) -> str:
    message = _("The output of “%(name)s” has no list at the path “%(path)s”. Check the path.")
    return message % {"name": source.title, "path": path}


def no_field(path: str) -> str:
    return _("There is no field “%(name)s” in that output.") % {"name": path}


def _hidden_results(loop: d.LoopStep) -> list[d.Step]:
    """The inner steps before the last one whose result no later inner step takes up."""
    used: set[str] = set()
    for step in loop.steps:
        used.update(link.step for link in [*getattr(step, "context", ()), *getattr(step, "tables", ())])
        texts = f"{getattr(step, 'prompt', '')} {getattr(step, 'query', '')}"
        used.update(key for key, _path in placeholders_in(texts))
    # An answer that only feeds another is still one that somebody may expect to read.
    return [step for step in loop.steps[:-1] if step.id not in used or _is_answer(step)]


def _is_answer(step: d.Step) -> bool:
    return isinstance(step, d.AiStep) and step.output == "text"
