"""The patterns in a recipe. A model may write them, so they run on RE2, which takes linear time."""

from functools import lru_cache
from typing import Annotated, Any

import re2
from pydantic import AfterValidator

MOST_CHARACTERS = 500

_OPTIONS = re2.Options()
_OPTIONS.case_sensitive = False
_OPTIONS.log_errors = False


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern, _OPTIONS)


def _valid(pattern: str) -> str:
    if len(pattern) > MOST_CHARACTERS:
        raise ValueError(f"A pattern may have {MOST_CHARACTERS} characters.")
    try:
        _compiled(pattern)
    except re2.error as error:
        raise ValueError(f"RE2 does not accept this pattern: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_valid)]


def letters_like(text: str) -> str:
    """A class of letters, without brackets. RE2 takes half a millisecond to compile that of all letters."""
    return "a-zÀ-ɏ" if all(each <= "ɏ" for each in text if each.isalpha()) else r"\pL"


def matches(pattern: str, text: str) -> bool:
    """An empty pattern matches nothing."""
    return bool(pattern) and _compiled(pattern).search(text) is not None


def end_of(pattern: str, text: str) -> int | None:
    match = _compiled(pattern).search(text) if pattern else None
    return match.end() if match else None


def captured(pattern: str, text: str) -> tuple[int, int] | None:
    """The span of the first group that took part in the match, or of the whole match if there are none."""
    if not (match := _compiled(pattern).search(text)):
        return None
    spans = [match.span(group) for group in range(1, match.re.groups + 1)] or [match.span()]
    return next((span for span in spans if span[0] >= 0), None)
