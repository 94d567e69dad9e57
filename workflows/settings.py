"""What a workflow's profile sets. The definition is one of its settings, so each run keeps a copy."""

from typing import Annotated

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.blueprints import FormHints, ProfileSettings
from agents.models import Profile
from agents.run_data import AnswerData
from jobs.models import Run
from tenants.errors import Refusal
from workflows.definition import Definition, LoopStep
from workflows.kinds import step_kinds
from workflows.validation import check

BLUEPRINT = "workflow"
RUN_KIND = "workflow"


class WorkflowSettings(ProfileSettings):
    definition: Annotated[Definition, FormHints(gettext_lazy("Steps"), kind="own")] = Definition()

    @property
    def slots(self) -> int:
        loops = [step.parallelism for step in self.definition.steps if isinstance(step, LoopStep)]
        return max([self.concurrent_calls, *loops])

    @property
    def sends_text_out(self) -> bool:
        return any(
            step.kind == "web" or getattr(step, "endpoint", None) or getattr(step, "revision_endpoint", None)
            for step, _loop in self.definition.walk()
        )

    @property
    def expects_files(self) -> bool:
        return self.definition.reads_files

    def require_valid(self, given: set[str]) -> None:
        if "definition" in given:
            check(self.definition).raise_errors()

    def require_runnable(self) -> None:
        if not self.definition.steps:
            raise Refusal(_("This workflow has no steps yet. An admin can add them."))
        for step, _loop in self.definition.walk():
            lacks = step_kinds[step.kind].lacks
            if lacks and (reason := lacks(step)):
                raise Refusal(reason)
        check(self.definition, saving=False).raise_errors()


class WorkflowData(AnswerData):
    # How often a person has resumed the run after a failure.
    resumed: int = 0


def settings_of(run: Run) -> WorkflowSettings:
    return WorkflowSettings.model_validate(AnswerData.of(run).settings)


def definition_of(holder: Profile | Run) -> Definition:
    """A profile's current definition, or the one that a run started with."""
    if isinstance(holder, Profile):
        return Definition.model_validate(holder.settings.get("definition", {}))
    return Definition.model_validate(AnswerData.of(holder).settings["definition"])
