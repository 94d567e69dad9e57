"""Extracts and validates the JSON object in a reply, and builds the prompts that describe the schema."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ValidationError

from providers.prompt_files import Prompts
from providers.types import Schema
from tenants.storable import storable_json

# Not strict: models put raw line breaks into strings.
DECODER = json.JSONDecoder(strict=False)
# A brace that opens JSON, and not one in the prose around it.
START = re.compile(r'(?:\[\s*)*\{\s*(?:["\'}]|\w+\s*:|$)')
MOST_PROBLEMS = 8

prompt = Prompts(__file__)


class Unusable(Exception):
    """`problem` may quote the reply, so it goes back to the model and nowhere else."""

    def __init__(self, problem: str, *, unfinished: bool = False) -> None:
        super().__init__()
        self.problem = problem
        self.unfinished = unfinished


def parse(text: str, schema: type[Schema], *, must_end_text: bool = False) -> Schema:
    try:
        data = storable_json(_only_object(text, must_end_text))
        result = schema.model_validate_json(json.dumps(data))
    except RecursionError:
        raise Unusable("It is nested too deeply.") from None
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc'])) or 'The reply'}: {e['msg']}" for e in error.errors()]
    else:
        # Field defaults must not turn an empty or misnamed object into a valid empty result.
        problems = list(_misnamed(result, data))
        if not data and schema.model_fields:
            problems.append(
                "The object is empty. State its fields, with an empty list where nothing is found."
            )
    if problems:
        raise Unusable("\n".join(list(dict.fromkeys(problems))[:MOST_PROBLEMS]))
    return result


@lru_cache(maxsize=256)
def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    return schema.model_json_schema()


def schema_prompt(schema: type[BaseModel]) -> str:
    text = json.dumps(json_schema(schema), ensure_ascii=False, separators=(",", ":"))
    return prompt("schema", schema=text)


def correction_prompt(problem: str) -> str:
    return prompt("correction", problem=problem)


def _only_object(text: str, must_end_text: bool) -> Any:
    """Never returns an object nested in broken JSON: it could validate while lacking most of the reply."""
    start = START.search(text)
    if start is None:
        raise Unusable("It holds no JSON object.")
    try:
        data, end = DECODER.raw_decode(text, start.start())
    except ValueError as error:
        unfinished = _is_open(text[start.start() :])
        raise Unusable(f"It is not valid JSON: {error}", unfinished=unfinished) from None
    before, rest = text[: start.start()].rstrip(), text[end:].strip()
    if START.search(rest) or rest.startswith((",", "]", "}")) or before.endswith(('":', "[")):
        raise Unusable("It must be exactly one JSON object.")
    if must_end_text and rest.strip("`"):
        raise Unusable("It holds only reasoning.")
    return data


def _is_open(text: str) -> bool:
    bare = re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text, flags=re.DOTALL)
    return bare.count("{") + bare.count("[") > bare.count("}") + bare.count("]")


def _misnamed(value: Any, data: Any) -> Iterator[str]:
    """Objects that have an unknown field and lack a known one. An extra field alone does no harm."""
    if isinstance(value, list) and isinstance(data, list):
        for pair in zip(value, data, strict=False):
            yield from _misnamed(*pair)
    elif isinstance(value, dict) and isinstance(data, dict):
        for key in value.keys() & data.keys():
            yield from _misnamed(value[key], data[key])
    elif isinstance(value, BaseModel) and isinstance(data, dict):
        names = {field.alias or name: name for name, field in type(value).model_fields.items()}
        unknown = sorted(data.keys() - names.keys() - value.model_fields_set)
        if unknown and set(names.values()) - value.model_fields_set:
            yield f"Unknown field {unknown[0][:60]!r}. The fields there are: {', '.join(names)}."
        for key in names.keys() & data.keys():
            yield from _misnamed(getattr(value, names[key]), data[key])
