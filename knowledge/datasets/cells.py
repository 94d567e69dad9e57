"""Converts values for DuckDB and for JSON. Exact numbers are strings in both directions."""

import json
import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from knowledge.sql_tables import MOST_PLACES, Type
from tenants.storable import with_gaps_marked

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
# JavaScript rounds whole numbers above this.
_LARGEST_SAFE = 2**53


def canonical(value: Any, type: Type) -> str | None:
    """The text that DuckDB casts to this type. Raises ValueError if the value is none of it."""
    if value is None or (value == "" and type != "text"):
        return None
    if isinstance(value, list | tuple) and type == "text":
        return "; ".join(canonical(item, type) or "" for item in value)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if type == "text":
        plain = isinstance(value, Decimal) and abs(value.adjusted()) < 40
        return with_gaps_marked(format(value, "f") if plain else text)
    if type == "boolean":
        if text.lower() not in ("true", "false"):
            raise ValueError(text)
        return text.lower()
    if type in ("date", "timestamp"):
        return _moment(text, type)
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    number = Decimal(text)
    if type == "float" and math.isfinite(float(text)):
        return text
    if number.adjusted() >= 38 - MOST_PLACES or (type == "integer" and (number % 1 or abs(number) >= 2**63)):
        raise ValueError(text)
    if type == "integer":
        return str(int(number))
    return format(number, "f" if -int(number.as_tuple().exponent) <= MOST_PLACES else f".{MOST_PLACES}f")


def _moment(text: str, type: Type) -> str:
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        raise ValueError(text)
    if type == "date":
        return date.fromisoformat(text).isoformat()
    moment = datetime.fromisoformat(text)
    try:
        return str(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)
    except OverflowError:
        raise ValueError(text) from None


def places_of(text: str | None) -> int:
    return len(text.partition(".")[2]) if text else 0


def as_line(texts: Sequence[str | None]) -> str:
    """One row of canonical values, as a line of JSON."""
    return json.dumps(texts, ensure_ascii=False, separators=(",", ":")) + "\n"


def for_json(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if abs(value) <= _LARGEST_SAFE else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, list | tuple):
        return [for_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): for_json(item) for key, item in value.items()}
    return str(value)
