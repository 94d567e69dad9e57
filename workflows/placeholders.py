"""Placeholders in prompts, queries and headings, and paths into a structured output.

`{{request}}` is the message, `{{item}}` the loop's item, and `{{STEP}}` an earlier step's text.
`{{item.FIELD}}` and `{{STEP.PATH}}` pick a value.
"""

import re
from collections.abc import Callable
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{ *([a-z][a-z0-9_]*)(?:\.([^{}\n]+?))? *\}\}")


class NoSuchPath(LookupError):
    pass


def placeholders_in(text: str) -> list[tuple[str, str]]:
    """Each as its name and its path."""
    return _PLACEHOLDER.findall(text)


def filled(text: str, value_of: Callable[[str, str], str]) -> str:
    """In one pass: a value that looks like a placeholder stays text."""
    return _PLACEHOLDER.sub(lambda match: value_of(match[1], match[2] or ""), text)


def keys_of(path: str) -> list[str]:
    """Also reads the spellings `$.a.b`, `a[0].b` and `a[*]`."""
    return [key.strip() for key in re.split(r"[.\[\]]", path.removeprefix("$")) if key.strip(" *")]


def at_path(data: Any, path: str) -> Any:
    """A name applied to a list picks that field of each entry; a number picks one entry, from 0."""
    for key in keys_of(path):
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and key.isdecimal() and len(key) < 19 and int(key) < len(data):
            data = data[int(key)]
        elif isinstance(data, list) and not key.isdecimal():
            data = [at_path(entry, key) for entry in data]
        else:
            raise NoSuchPath(key)
    return data


def list_at(data: Any, path: str) -> list[Any]:
    """An empty path finds the only list that there is."""
    found = at_path(data, path)
    if not path and isinstance(found, dict):
        lists = [value for value in found.values() if isinstance(value, list)]
        found = lists[0] if len(lists) == 1 else found
    if not isinstance(found, list):
        raise NoSuchPath(path)
    return found


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text}" for key, entry in value.items() if (text := as_text(entry)))
    if isinstance(value, list):
        separator = "\n" if any(isinstance(entry, dict) for entry in value) else ", "
        return separator.join(as_text(entry) for entry in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
