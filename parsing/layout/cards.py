"""Recognises labelled values, which line up like a table's cells but are no rows under a header."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from parsing.layout import vocabulary
from parsing.layout.columns import Column
from parsing.layout.figures import is_date, is_value
from parsing.layout.geometry import Line, Phrase

_DIGIT = re.compile(r"\d")


def same_style(one: Phrase, other: Phrase) -> bool:
    return one.bold == other.bold and abs(one.size - other.size) < 0.3


def holds_pairs(line: Line) -> bool:
    """Whether labels and values take turns along the line, set apart by a colon or by their type."""
    labels, values = line.phrases[::2], line.phrases[1::2]
    if len(labels) != len(values) or any(is_value(label.text) for label in labels):
        return False
    if all(label.text.endswith(":") for label in labels):
        return not any(value.text.endswith(":") for value in values)
    return len(labels) > 1 and all(
        same_style(label, labels[0]) and not same_style(label, value)
        for label, value in zip(labels, values, strict=True)
    )


@lru_cache(maxsize=8192)
def shape_of(text: str) -> str:
    if is_date(text):
        return "date"
    return "number" if is_value(text) else "code" if _DIGIT.search(text) else "words"


def is_mixed(texts: Sequence[str]) -> bool:
    """A table's column holds one kind of value. That of a card holds names, dates and numbers."""
    shapes = Counter(map(shape_of, texts))
    return len(shapes) > 1 and max(shapes.values()) < 0.75 * len(texts)


def are_fields(columns: Sequence[Column]) -> bool:
    """Whether labels run down a column, with their values beside them."""
    lines = {line for column in columns for line, _ in column.members}
    paired = sum(len(line.phrases) > 2 and holds_pairs(line) for line in lines)
    if 2 * paired > len(lines) and any(is_mixed(column.texts) for column in columns[1::2]):
        return True
    names = [text for column in columns[::2] for text in column.texts]
    if (
        len(columns) in (4, 6)
        and not any(column.label for column in columns)
        and any(is_mixed(column.texts) for column in columns[1::2])
        and 3 * sum(map(vocabulary.names_column, names)) > len(names)
    ):
        return True
    if any(column.holds_amounts for column in columns) and len(columns) > 2:
        return False
    for column in columns[:-1]:
        labels = {text for text in column.texts if text.endswith(":") or vocabulary.is_field_label(text)}
        if labels and 2 * len(labels) >= len(column.members):
            return True
    return False
