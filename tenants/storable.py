"""Removes what PostgreSQL cannot store: NUL and half of a surrogate pair. Models and files hold both."""

import re
from typing import Any

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return text.replace("\x00", "").encode("utf-8", "replace").decode()


def with_gaps_marked(text: str) -> str:
    """Replaces unstorable characters with a marker, since dropping them could make two values equal."""
    return UNSTORABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """For a name or a title: storable, and with single spaces."""
    return " ".join(storable(text).split())


def without_nul(json_text: str) -> str:
    """Removes escaped NULs from JSON, but not a literal "u0000" after an escaped backslash."""
    return re.sub(r"(\\\\)|\\u0000", r"\1", json_text) if "\\u0000" in json_text else json_text


def storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable_json(key): storable_json(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [storable_json(entry) for entry in value]
    return storable(value) if isinstance(value, str) else value
