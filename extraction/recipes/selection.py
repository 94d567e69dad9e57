"""Finds the lines that a recipe selects."""

from collections.abc import Sequence
from functools import lru_cache

from extraction.document.lines import Line
from extraction.recipes.patterns import matches
from extraction.recipes.recipe import Lines
from parsing.values.text_search import fold


@lru_cache(maxsize=1024)
def _comparable(header: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("".join(fold(label).split()) for label in header)


def select(lines: Sequence[Line], wanted: Lines) -> list[Line]:
    """Without a pattern, a header selects only data rows. A pattern can overrule the table finder."""
    found = []
    inside = not wanted.after
    for line in lines if wanted.at is None else (lines[at] for at in wanted.at if 0 <= at < len(lines)):
        if matches(wanted.after, line.text):
            inside = True
        elif matches(wanted.until, line.text):
            inside = False
        elif inside and _fits(line, wanted):
            found.append(line)
    return found


def _fits(line: Line, wanted: Lines) -> bool:
    if wanted.header is not None:
        if line.header is None or _comparable(line.header) != _comparable(wanted.header):
            return False
        if line.kind == "header" or (line.kind != "data" and not wanted.pattern):
            return False
    if wanted.width is not None and len(line.cells) != wanted.width:
        return False
    return (not wanted.pattern or matches(wanted.pattern, line.text)) and not matches(
        wanted.unless, line.text
    )
