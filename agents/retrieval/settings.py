"""What a profile of the Document Assistant can set."""

from typing import Annotated

from django.utils.translation import gettext_lazy
from pydantic import Field, field_validator

from agents.blueprints import FormHints, ProfileSettings
from agents.run_data import AnswerData
from jobs.models import Run

RUN_KIND = "assistant"
MOST_ROUNDS = 6


class AssistantSettings(ProfileSettings):
    answer_model: Annotated[
        int | None,
        FormHints(
            gettext_lazy("Answer model"), gettext_lazy("It writes the answer."), "models", kind="endpoint"
        ),
    ] = Field(None, ge=1, le=2_000_000_000)
    agentic_search: Annotated[
        bool | None,
        FormHints(
            gettext_lazy("Agentic search"),
            gettext_lazy("Without a choice here, the tenant's search strategy applies."),
            "knowledge",
        ),
    ] = None
    chunks_per_answer: Annotated[
        int,
        FormHints(
            gettext_lazy("Chunks per answer"),
            gettext_lazy("Classic retrieval passes this many of the best chunks to the model."),
            "knowledge",
        ),
    ] = Field(10, ge=1, le=50)
    max_decisions: Annotated[int, FormHints(gettext_lazy("Most rounds of agentic search"), group="tools")] = (
        Field(MOST_ROUNDS, ge=1, le=MOST_ROUNDS)
    )

    @field_validator("answer_model", "agentic_search", mode="before")
    @classmethod
    def _empty_is_none(cls, value: object) -> object:
        return None if value == "" else value


def settings_of(run: Run) -> AssistantSettings:
    return AssistantSettings.model_validate(AnswerData.of(run).settings)
