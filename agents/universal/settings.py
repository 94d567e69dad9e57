"""What a profile of the Universal Agent can set, and which tools that gives a run."""

from typing import Annotated

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field, field_validator

from agents.blueprints import FormHints, ProfileSettings
from agents.run_data import AnswerData
from agents.tools import Tool, offered_tools
from jobs.models import Run
from tenants.errors import Refusal

RUN_KIND = "universal"


class UniversalSettings(ProfileSettings):
    tools: Annotated[
        list[str] | None,
        FormHints(
            gettext_lazy("Tool library"),
            gettext_lazy("The agent can use only the tools that are switched on here."),
            "tools",
            kind="tools",
        ),
    ] = Field(None, max_length=200)
    answer_model: Annotated[
        int | None,
        FormHints(
            gettext_lazy("Model"),
            gettext_lazy("It chooses the tools and writes the answer."),
            "models",
            kind="endpoint",
        ),
    ] = Field(None, ge=1, le=2_000_000_000)

    @field_validator("tools", mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        """As `--set` gives it."""
        if not isinstance(value, str):
            return value
        return None if value.strip() == "all" else value.replace(",", " ").split()

    @field_validator("answer_model", mode="before")
    @classmethod
    def _empty_is_none(cls, value: object) -> object:
        return value or None

    def require_runnable(self) -> None:
        """Left without tools, or only with those that list names, the model could only make an answer up."""
        named = set(self.tools or ())
        left = named & {tool.name for tool in offered_tools()}
        if left != named and all(name.startswith("list_") for name in left):
            raise Refusal(_("All tools of this profile are switched off. A sysadmin can switch them on."))


def settings_of(run: Run) -> UniversalSettings:
    return UniversalSettings.model_validate(AnswerData.of(run).settings)


def tools_of(run: Run) -> list[Tool]:
    """A tool that writes is enabled only if the profile lists it by name."""
    chosen = settings_of(run).tools
    return [tool for tool in offered_tools() if (not tool.writes if chosen is None else tool.name in chosen)]
