"""Finds labelled detail lines that have become part of a table's cell, as in "Lathe Serial: Q17"."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.plan import Column
from extraction.recipes.recipe import Origin
from extraction.rules.header_match import SAME_WORDS, likeness
from extraction.rules.label_blocks import label_pattern

_SAMPLE = 200
_LONGEST_LABEL = 60
_COLON = re.compile(r"(?<=[^\s\d]): ")


class Detail(NamedTuple):
    label: str
    # From 1.
    cell: int


def detail_labels(source: Source, rows: Sequence[Line], columns: Sequence[Column]) -> dict[str, Detail]:
    """By the name of the column that each labels."""
    labelled = [row for row in rows if ": " in row.text]
    found: Counter[tuple[str, Detail]] = Counter()
    for row in labelled[:: len(labelled) // _SAMPLE + 1]:
        for cell, (start, end) in enumerate(row.cells, 1):
            for colon in _COLON.finditer(source.text, start, end):
                words = source.text[max(start, colon.start() - _LONGEST_LABEL) : colon.start()].split()
                for column in columns:
                    label = " ".join(words[-len(column.name.split()) :])
                    if likeness(column.name, label) >= SAME_WORDS:
                        found[column.name, Detail(label, cell)] += 1
    return dict(pair for pair, _ in reversed(found.most_common()))


def _any_of(details: Collection[Detail]) -> str:
    return "|".join(label_pattern(detail.label) for detail in details)


def detail_origin(detail: Detail, details: Collection[Detail]) -> Origin:
    """The value ends at the next label, which is one word unless it is among `details`."""
    following = rf"[,;]? (?:{_any_of(details)}|\pL[\pL.-]*): "
    part = rf"(?:^|\PL){label_pattern(detail.label)}: +(.*?)(?:{following}|$)"
    return Origin(cell=detail.cell).model_copy(update={"part": part})


def without_details(origin: Origin, details: Collection[Detail]) -> Origin:
    own = [detail for detail in details if detail.cell == origin.cell]
    if not own or origin.part:
        return origin
    return origin.model_copy(update={"part": rf"^(.+?)(?:[,;]? (?:{_any_of(own)}): |$)"})
