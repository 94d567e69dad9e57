"""Turns lines in which rules have marked the values into patterns that find those values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from extraction.document.cells import Span
from extraction.document.lines import Line
from extraction.recipes.patterns import MOST_CHARACTERS, captured, letters_like
from extraction.recipes.recipe import Origin
from extraction.rules.layouts import Layout, Origins

_PIECE = re.compile(r"(?P<digits>\d(?:[\d.,']*\d)?)|(?P<letters>[^\W\d_]+)|(?P<gap>\s+)|(?P<mark>.)\4*")
_GENERAL = {"digits": r"\d(?:[\d.,']*\d)?", "gap": r"\s+"}


@dataclass(slots=True)
class Example:
    line: Line
    # By role, each within the line.
    spans: dict[str, Span] = field(default_factory=dict)
    # Values that another line holds.
    elsewhere: dict[str, Origins] = field(default_factory=dict)


def layouts_from(examples: Iterable[Example]) -> list[Layout]:
    """One layout for each shape of line."""
    shapes: dict[tuple[tuple[str, Origins], ...], list[Line]] = {}
    for example in examples:
        roles = {role: (Origin(part=_pattern(example, role)),) for role in example.spans}
        shapes.setdefault(tuple((roles | example.elsewhere).items()), []).append(example.line)
    return [Layout(lines, dict(roles)) for roles, lines in shapes.items()]


def _pattern(example: Example, role: str) -> str:
    """The line's shape with the value as its group. The name may be anything, and the rest is anchored."""
    text, base = example.line.text, example.line.start
    start, end = (offset - base for offset in example.spans[role])
    name_start, name_end = (offset - base for offset in example.spans.get("description", (base, base)))
    if role == "description":
        pattern = f"^{_shape(text[:start])}(.+?){_shape(text[end:])}$"
    elif end <= name_start:
        pattern = f"^{_shape(text[:start])}({_shape(text[start:end])})"
    else:
        before = _shape(text[name_end:start])
        pattern = f"{'.' if name_end else '^'}{before}({_shape(text[start:end])}){_shape(text[end:])}$"

    # A shape that is too long or finds other words gives way to the characters' positions.
    fits = len(pattern) <= MOST_CHARACTERS and captured(pattern, text) == (start, end)
    return pattern if fits else f"^.{{{start}}}(.{{{end - start}}})"


def _shape(text: str) -> str:
    general = _GENERAL | {"letters": f"[{letters_like(text)}]+"}
    return "".join(
        general.get(piece.lastgroup or "") or rf"\x{{{ord(piece[0][0]):x}}}+"
        for piece in _PIECE.finditer(text)
    )
