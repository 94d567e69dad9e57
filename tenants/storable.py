"""Removes what PostgreSQL cannot store: NUL and half of a surrogate pair. Models and files hold both."""

from typing import Any


def storable(text: str) -> str:
    return text.replace("\x00", "").encode("utf-8", "replace").decode()


def storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable_json(key): storable_json(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [storable_json(entry) for entry in value]
    return storable(value) if isinstance(value, str) else value
