"""The JSON parser of all REST routes. It rejects input that PostgreSQL could not store."""

import math
from typing import IO, Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.parsers import JSONParser

from tenants.storable import UNSTORABLE, with_gaps_marked

MOST_DEPTH = 50


class StorableJson(JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            data = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError(_too_deep()) from None
        for name, value in data.items() if isinstance(data, dict) else [("non_field_errors", data)]:
            if problem := _problem_in(name) or _problem_in(value):
                raise ValidationError({with_gaps_marked(name): [problem]})
        return data


def _too_deep() -> str:
    return _("JSON may be nested at most %(most)d deep.") % {"most": MOST_DEPTH}


def _problem_in(value: Any, depth: int = 1) -> str | None:
    if isinstance(value, str) and UNSTORABLE.search(value):
        return _("A text holds a NUL character or half of a surrogate pair. Remove it.")
    if isinstance(value, float) and not math.isfinite(value):
        return _("A number is too large. Send a smaller one.")
    if not isinstance(value, dict | list):
        return None
    if depth >= MOST_DEPTH:
        return _too_deep()
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return next((problem for part in parts if (problem := _problem_in(part, depth + 1))), None)
