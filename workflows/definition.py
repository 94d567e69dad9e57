"""A workflow's definition, as a profile stores it and a run keeps it.

These models hold any draft. Whether one can run is for `workflows.validation` to say.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

from django.utils.translation import gettext, gettext_lazy
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MOST_STEPS = 30
MOST_INNER_STEPS = 5
# Placeholders of these names mean the message and the loop's item, so no step can have them as its id.
RESERVED_IDS = ("request", "item")

StepId = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Line = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")]
Text = Annotated[str, StringConstraints(max_length=20_000, pattern=r"^[^\x00]*$")]
RowId = Annotated[int, Field(ge=1, lt=2**63)]
Mode = Literal["fast", "thorough", "deep"]
Controller = Literal["single", "tools"]

TITLES = {
    "ai": gettext_lazy("AI step"),
    "search": gettext_lazy("Knowledge search"),
    "web": gettext_lazy("Web search"),
    "calculation": gettext_lazy("Calculation"),
    "loop": gettext_lazy("Loop"),
    "review": gettext_lazy("Review"),
    "report": gettext_lazy("Report"),
}
CONTROLLERS = {
    "single": gettext_lazy("One call"),
    "tools": gettext_lazy("Tool loop that searches and reads"),
}
# The step names used by templates, which are translated for each user.
TRANSLATED_NAMES: set[str] = set()


class DefinitionModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Link(DefinitionModel):
    """An earlier step's output. For a loop, `inner` picks one inner step's result of each item."""

    step: StepId
    inner: StepId | None = None


class Binding(DefinitionModel):
    """What a step may search and read. It only narrows the profile's knowledge and the user's rights."""

    # All of the profile's knowledge, whatever else is set.
    profile: bool = False
    collections: list[RowId] = Field(default=[], max_length=100)
    # Each with all that is below it.
    folders: list[RowId] = Field(default=[], max_length=100)
    # Inside a loop over folders: that folder and nothing else, whatever else is set.
    current_folder: bool = False
    subfolders: bool = False

    @property
    def binds(self) -> bool:
        return bool(self.profile or self.collections or self.folders or self.current_folder)


class RecordField(DefinitionModel):
    name: Line = ""
    type: Literal["text", "number", "boolean", "date", "texts"] = "text"
    description: Line = ""


class OutputField(DefinitionModel):
    """One field of a structured output. `records` is a list whose entries have `fields`."""

    name: Line = ""
    type: Literal["text", "number", "boolean", "date", "texts", "records"] = "text"
    description: Line = ""
    fields: list[RecordField] = Field(default=[], max_length=30)


class BaseStep(DefinitionModel):
    # Links point to it, so it stays when the step is moved or renamed.
    id: StepId
    kind: str
    name: Line = ""

    @property
    def title(self) -> str:
        if self.name in TRANSLATED_NAMES:
            return gettext(self.name)
        return self.name or str(TITLES[self.kind])


class AiStep(BaseStep):
    kind: Literal["ai"] = "ai"
    # May hold placeholders; see `workflows.placeholders`.
    prompt: Text = ""
    # None: the tenant's main model.
    endpoint: RowId | None = None
    mode: Mode = "fast"
    # None: the assistant's.
    controller: Controller | None = None
    output: Literal["text", "structured"] = "text"
    fields: list[OutputField] = Field(default=[], max_length=30)
    context: list[Link] = Field(default=[], max_length=MOST_STEPS)
    # Whether the model is given the user's message, and the whole text of the attached files.
    request: bool = True
    files: bool = False
    binding: Binding = Binding()
    # The search query if the bound knowledge is too long to read whole. Empty: the loop's list item, or else
    # the message.
    query: Line = ""


class SearchStep(BaseStep):
    kind: Literal["search"] = "search"
    query: Line = "{{request}}"
    mode: Literal["hybrid", "keyword", "similarity"] = "hybrid"
    limit: int = 8
    binding: Binding = Binding(profile=True)


class WebStep(BaseStep):
    kind: Literal["web"] = "web"
    query: Line = "{{request}}"
    limit: int = 5


class ListTable(DefinitionModel):
    """An earlier step's list, as a table that SQL calls `name`."""

    name: Line = ""
    step: StepId
    path: Line = ""


class CalculationStep(BaseStep):
    """Its SQL also has the one-row tables `request` (column `text`) and, inside a loop, `item`."""

    kind: Literal["calculation"] = "calculation"
    sql: Text = ""
    # Whose tables the SQL reads. With neither this nor `tables`: those of the profile's datasets.
    collection: RowId | None = None
    tables: list[ListTable] = Field(default=[], max_length=10)


InnerStep = Annotated[AiStep | SearchStep | WebStep | CalculationStep, Field(discriminator="kind")]


class LoopStep(BaseStep):
    kind: Literal["loop"] = "loop"
    source: Literal["list", "folders"] = "list"
    # For a list: the step whose output holds it, the path to it ("questions", "order.lines"; empty if
    # there is only one), and the field that labels an entry.
    list_step: StepId | None = None
    path: Line = ""
    label_field: Line = ""
    # For folders: their root. None: the top of each of the profile's collections.
    root: RowId | None = None
    # None: all levels.
    depth: int | None = 1
    skip_empty: bool = True
    # The step whose output names the folders to run, and the path to the names in a structured output.
    names_step: StepId | None = None
    names_path: Line = ""
    steps: list[InnerStep] = Field(default=[], max_length=MOST_STEPS)
    parallelism: int = 3
    max_items: int = 100
    # "Result per item": ids of inner steps. That of a removed step stays, as a missing entry.
    result: list[StepId] = Field(default=[], max_length=MOST_STEPS)

    @property
    def missing(self) -> list[str]:
        return [picked for picked in self.result if all(step.id != picked for step in self.steps)]


class ReviewStep(BaseStep):
    kind: Literal["review"] = "review"
    # What is reviewed: each item of a loop, or one step's text. None: the step before.
    answers: Link | None = None
    may_edit: bool = True
    may_revise: bool = True
    # None: the platform's model, and the assistant's controller.
    revision_endpoint: RowId | None = None
    revision_controller: Controller | None = None
    # The reviewers. None: whoever started the run.
    group: RowId | None = None


class ReportStep(BaseStep):
    kind: Literal["report"] = "report"
    # These three may hold placeholders.
    heading: Line = ""
    introduction: Text = ""
    closing: Text = ""
    # In the order of the document. Empty: the step before.
    parts: list[Link] = Field(default=[], max_length=MOST_STEPS)
    list_sources: bool = True


Step = Annotated[
    AiStep | SearchStep | WebStep | CalculationStep | LoopStep | ReviewStep | ReportStep,
    Field(discriminator="kind"),
]


class Definition(DefinitionModel):
    version: Literal[1] = 1
    # The assistant's controller, for the steps that choose none.
    controller: Controller = "single"
    steps: list[Step] = Field(default=[], max_length=MOST_STEPS)

    def walk(self) -> Iterator[tuple[Step, LoopStep | None]]:
        """Every step, with the loop that it is in."""
        for step in self.steps:
            yield step, None
            if isinstance(step, LoopStep):
                yield from ((inner, step) for inner in step.steps)

    @property
    def reads_files(self) -> bool:
        """Only an AI step can be given a message's attached files."""
        return any(isinstance(step, AiStep) and step.files for step, _loop in self.walk())

    def step(self, step_id: str | None) -> Step | None:
        return next((step for step, _loop in self.walk() if step.id == step_id), None)

    def loop_around(self, step_id: str) -> LoopStep | None:
        return next((loop for step, loop in self.walk() if step.id == step_id), None)

    def before(self, step_id: str) -> list[Step]:
        """What a step can link: all steps before it or its loop, and the earlier ones inside that loop."""
        loop = self.loop_around(step_id)
        siblings: list[Step] = list(loop.steps) if loop else self.steps
        at = next(at for at, step in enumerate(siblings) if step.id == step_id)
        return [*(self.before(loop.id) if loop else ()), *siblings[:at]]

    def new_id(self, kind: str) -> str:
        """One that no step has and nothing points to, so that a new step inherits no dangling link."""
        stored, number = self.model_dump_json(), 1
        while f"{kind}_{number}" in stored:
            number += 1
        return f"{kind}_{number}"
