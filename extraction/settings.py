"""What a profile of the extraction blueprint can set. A limit of 0 is no limit."""

from typing import Annotated

from django.utils.translation import gettext_lazy
from pydantic import Field, field_validator

from agents.blueprints import FormHints, ProfileSettings
from extraction.run_data import ReadingData
from jobs.models import Run

RUN_KIND = "extraction"
_LARGEST = 2_000_000_000
NO_LIMITS = dict.fromkeys(
    (
        "files_per_answer",
        "minutes_per_answer",
        "max_matching_documents",
        "rows_per_answer",
        "full_read_characters",
    ),
    0,
)


class ExtractionSettings(ProfileSettings):
    extraction_model: Annotated[
        int | None,
        FormHints(
            gettext_lazy("Extraction model"),
            gettext_lazy("It reads the documents."),
            "models",
            kind="endpoint",
        ),
    ] = Field(None, ge=1, le=_LARGEST)
    files_per_answer: Annotated[
        int,
        FormHints(
            gettext_lazy("Files per answer"),
            gettext_lazy("With more, the answer shows a sample and offers parts. 0 is no limit."),
            "extraction",
        ),
    ] = Field(100, ge=0, le=_LARGEST)
    minutes_per_answer: Annotated[
        float,
        FormHints(
            gettext_lazy("Minutes per answer"),
            gettext_lazy("With more, the answer shows a sample and offers parts. 0 is no limit."),
            "extraction",
        ),
    ] = Field(5, ge=0, le=_LARGEST)
    max_matching_documents: Annotated[
        int,
        FormHints(
            gettext_lazy("Most matching documents"),
            gettext_lazy("With more, the request has to be narrowed. 0 is no limit."),
            "documents",
        ),
    ] = Field(1000, ge=0, le=_LARGEST)
    rows_per_answer: Annotated[
        int,
        FormHints(
            gettext_lazy("Rows in the table"),
            gettext_lazy("The remaining rows come first on “continue”. 0 is no limit."),
            "extraction",
        ),
    ] = Field(500, ge=0, le=_LARGEST)
    full_read_characters: Annotated[
        int,
        FormHints(
            gettext_lazy("Longest document read in full"),
            gettext_lazy("In characters. Of a longer one, a model reads the likeliest parts. 0 is no limit."),
            "documents",
        ),
    ] = Field(500_000, ge=0, le=_LARGEST)

    @field_validator("extraction_model", mode="before")
    @classmethod
    def _empty_is_none(cls, value: object) -> object:
        return value or None


def settings_of(run: Run) -> ExtractionSettings:
    return ExtractionSettings.model_validate(ReadingData.of(run).settings)
