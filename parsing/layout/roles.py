"""What a table's columns are for, as far as that decides where a row begins."""

import re
from dataclasses import dataclass
from itertools import pairwise

from parsing.layout import vocabulary
from parsing.layout.columns import Column
from parsing.layout.figures import is_number

_POSITION = re.compile(r"\d{1,6}(?:\.\d{1,4}){0,3}[.)]?")
_DAY = re.compile(r"\d\d?\.\d\d?\.(?:19|20)\d\d|\d\d\.\d\d\.")


@dataclass(frozen=True, slots=True)
class Roles:
    text: int  # the description, which takes a row's sub-lines
    values: frozenset[int]  # quantities, prices and amounts: a row has one figure in each
    key: int | None  # the amount, or else the fullest of the values
    marker: int | None  # a first column of position numbers or dates
    numbered: bool


def find_roles(columns: list[Column], letters: list[int]) -> Roles:
    """`letters` counts each column's letters, in all lines."""
    figures = [at for at, column in enumerate(columns) if column.holds_figures]
    text = max(range(len(columns)), key=lambda at: (at not in figures, letters[at]))
    first = sorted(columns[0].members, key=lambda member: member[0].top)
    texts = [phrase.text for _, phrase in first]
    title = columns[0].title
    numbered = text != 0 and _are_positions(texts) and not vocabulary.names_quantity(title)
    numbered = numbered and not vocabulary.names_date(title) and not any(map(_DAY.fullmatch, texts))
    dated = text != 0 and 0 in figures and (vocabulary.names_date(title) or not any(map(is_number, texts)))
    marker = 0 if numbered or dated else None
    values = frozenset(
        at
        for at in figures
        if at not in (marker, text)
        and (at > text or columns[at].holds_amounts or vocabulary.names_quantity(columns[at].title))
    )
    values = values or frozenset(figures) - {marker, text}
    fullest = max((len(columns[at].members) for at in values), default=0)
    key = max(
        values,
        key=lambda at: (2 * len(columns[at].members) >= fullest, columns[at].holds_amounts, at),
        default=None,
    )
    return Roles(text, values, key, marker, numbered)


def _are_positions(texts: list[str]) -> bool:
    numbers = [tuple(map(int, re.findall(r"\d+", text))) for text in texts if _POSITION.fullmatch(text)]
    rising = sum(after > before for before, after in pairwise(numbers))
    return 5 * len(numbers) >= 4 * len(texts) > 0 and 4 * rising >= 3 * (len(numbers) - 1)
