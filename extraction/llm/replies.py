"""The forms that a model replies in. Every field is required, so that `{}` is never taken for "nothing"."""

import re
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model


class Form(BaseModel):
    # Strict servers want closed objects, but a field too many in a reply does no harm.
    model_config = ConfigDict(coerce_numbers_to_str=True, json_schema_extra={"additionalProperties": False})


def _at_most(count: int) -> Any:
    """Ends a small model's loop on a server that enforces the schema. A longer list is still accepted."""
    return Field(json_schema_extra={"maxItems": count})


class Answer(Form):
    basis: Literal["printed", "list", "derived"]
    quotes: list[str] = _at_most(4)
    line: int
    values: list[str]


class TypedAnswer(Answer):
    """A number, date or truth, which is never a long list."""

    values: list[str] = _at_most(3)


class Ruling(Form):
    quote: str
    verdict: Literal["yes", "no", "unsure"]


class Derived(Form):
    column: str
    quotes: list[str] = _at_most(4)
    value: str


class Addition(Derived):
    lines: str


class Header(Form):
    column: str
    printed: str


class Verdicts(Form):
    yes: str
    no: str
    unsure: str


class DraftKind(Form):
    name: str
    lines: str
    fields: list[str] = _at_most(80)
    required: list[str] = _at_most(10)


class Draft(Form):
    """A recipe in the words of `extraction.llm.notation`."""

    cards: list[str] = _at_most(8)
    entries: list[str] = _at_most(12)
    lists: list[DraftKind] = _at_most(12)
    shared: list[str] = _at_most(80)
    kinds: list[DraftKind] = _at_most(12)
    ignore: list[str] = _at_most(12)
    read: list[str] = _at_most(12)
    absent: list[str] = _at_most(80)


class Amendment(Form):
    amended: Draft | None


def _form(name: str, fields: dict[str, Any]) -> type[BaseModel]:
    required: dict[str, Any] = {key: (kind, ...) for key, kind in fields.items()}
    return create_model(name, __base__=Form, **required)


def _keyed(name: str, kinds: dict[str, Any]) -> type[BaseModel]:
    # By alias, since a column may be called "json" or "copy", as pydantic's own attributes are.
    fields: dict[str, Any] = {
        f"f{n}": (kind, Field(alias=key)) for n, (key, kind) in enumerate(kinds.items())
    }
    return create_model(name, __base__=Form, **fields)


def by_key(keyed: BaseModel) -> dict[str, Any]:
    return {str(field.alias): getattr(keyed, name) for name, field in type(keyed).model_fields.items()}


@lru_cache(maxsize=256)
def reading_form(
    *,
    fields: tuple[tuple[str, str], ...],
    claims: tuple[str, ...],
    cells: tuple[str, ...],
    judged: bool,
    copied: bool,
    additions: bool,
) -> type[BaseModel]:
    """Only the sections that a window needs."""
    sections: dict[str, Any] = {}
    if fields:
        sections["fields"] = _keyed(
            "Fields", {key: (Answer if kind == "text" else TypedAnswer) | None for key, kind in fields}
        )
    if claims:
        sections["conditions"] = _keyed("Conditions", dict.fromkeys(claims, Ruling))
    if cells:
        row = {
            "first_line": int,
            "last_line": int,
            "cells": _keyed("Cells", dict.fromkeys(cells, str | None)),
        }
        match = {"match": Literal["yes", "no", "unsure"]} if judged else {}
        form = _form("Row", {**row, "derived": Annotated[list[Derived], _at_most(len(cells))], **match})
        sections["rows"] = list[form]  # type: ignore[valid-type]
        sections["headers"] = Annotated[list[Header], _at_most(len(cells))]
    if copied and judged:
        sections["verdicts"] = Verdicts
    elif copied and cells:
        sections["doubtful"] = str
    if additions:
        sections["additions"] = list[Addition]
    return _form("WindowReading", sections)


def numbers_in(ranges: str, most: int) -> set[int]:
    """The line numbers of "3-5,9"."""
    numbers: set[int] = set()
    for first, last in re.findall(r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?", ranges):
        numbers.update(range(int(first), min(int(last or first), most) + 1))
    return numbers


def as_ranges(numbers: list[int]) -> str:
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
