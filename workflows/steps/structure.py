"""Makes a structured output's schema from its fields, and shows such an output as Markdown."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat, create_model

from agents.markdown import blocks, escaped, table
from workflows.definition import AiStep, OutputField, RecordField
from workflows.figures import format_numbers
from workflows.placeholders import as_text

LISTS = ("texts", "records")
# What the material does not say is null, so that nothing has to be invented.
_TYPES: dict[str, Any] = {
    "text": str | None,
    "number": FiniteFloat | None,
    "boolean": bool | None,
    "date": date | None,
    "texts": list[str],
}


def schema_of(step: AiStep) -> type[BaseModel]:
    return _schema(step.model_dump_json(include={"id", "fields"}))


@lru_cache(maxsize=64)
def _schema(step: str) -> type[BaseModel]:
    return _model("StepOutput", AiStep.model_validate_json(step).fields)


def _model(name: str, fields: Sequence[OutputField | RecordField]) -> type[BaseModel]:
    """An admin's field names are aliases, since they need not be names that Python allows."""
    declared: dict[str, Any] = {}
    for at, one in enumerate(fields):
        if isinstance(one, OutputField) and one.type == "records":
            kind = list.__class_getitem__(_model(f"Record{at}", one.fields))
        else:
            kind = _TYPES[one.type]
        described = Field(alias=one.name, title=one.name, description=one.description or None)
        declared[f"field_{at}_"] = (kind, described)
    return create_model(name, **declared)


def as_markdown(data: dict[str, Any]) -> str:
    parts = []
    for name, value in format_numbers(data).items():
        title = f"**{escaped(name)}:**"
        if not isinstance(value, list) or not value:
            parts.append(f"{title} {escaped(as_text(value)) or '–'}")
        elif isinstance(value[0], dict):
            rows = ([escaped(as_text(cell)) for cell in entry.values()] for entry in value)
            parts += [title, table([escaped(key) for key in value[0]], rows)]
        else:
            parts += [title, "\n".join(f"- {escaped(as_text(entry))}" for entry in value)]
    return blocks(*parts)
