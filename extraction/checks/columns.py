"""Checks that a column of rows holds what its name says, which no total can show."""

import re
from collections.abc import Iterator
from itertools import islice

from extraction.checks.subject import Subject
from extraction.checks.verdict import named
from extraction.document.cells import Span
from extraction.document.fields import label_spans
from extraction.plan import Column
from extraction.records import Cell
from extraction.roles import names_identifier
from extraction.vocabulary import keys_of

_DIGIT = re.compile(r"\d")
_MOST_PLACES = 20


def check_columns(subject: Subject) -> None:
    for column in subject.plan.columns:
        if column.per_document or column.type == "boolean":
            continue
        cells = subject.column(column.name)
        texts = {index: str(cell.value) for index, cell in enumerate(cells) if cell.value is not None}
        if not texts and not any(cell.redacted for cell in cells):
            if place := next(_unread_labels(subject, column), None):
                subject.problem("column_unread", place, column=column.name)
        elif names_identifier(column.name) and (cut := _cut_short(subject, cells)):
            subject.problem("value_goes_on", cut, column=column.name, line=subject.printed.excerpt(*cut))
        elif column.type == "text" and (odd := _labels(subject, texts) or _no_identifiers(column, texts)):
            values = named(texts[index] for index in odd)
            subject.problem("odd_values", subject.span(odd[0]), odd, column=column.name, values=values)


def _unread_labels(subject: Subject, column: Column) -> Iterator[Span]:
    """Where the column's name stands alone. Over the rows' own table, it heads a column that is blank."""
    printed, name = subject.printed, keys_of(column.name)
    if any(
        keys_of(title) == name
        for header in {one.header for one in subject.own_lines}
        for title in header or ()
    ):
        return
    names = [name]
    if names_identifier(column.name) and len(name) > 1:
        names += [[*name[:-1], word] for word in ("#", "no", "number", "id")]
    for place in islice(label_spans(printed.source, [" ".join(one) for one in names]), _MOST_PLACES):
        if printed.start <= place[0] < printed.end:
            cells = printed.line_at(place[0]).cells
            if any(keys_of(printed.text[start:end]) in names for start, end in cells):
                yield place


def _cut_short(subject: Subject, cells: list[Cell]) -> Span | None:
    """A bare run of digits right under a line of labelled values is the rest of one of them."""
    printed = subject.printed
    for start in sorted({cell.start for cell in cells if cell.header and cell.start is not None}):
        line = printed.line_at(start)
        below = printed.line_at(line.end + 1)
        wraps = line.header is None and ":" in line.text and below.start == line.end + 1
        if wraps and len(below.text) > 3 and below.text.isdigit():
            return below.start, below.end
    return None


def _labels(subject: Subject, texts: dict[int, str]) -> list[int]:
    """The label next to a value is easily taken for the value. A list of fields names each only once."""
    names = {tuple(keys_of(column.name)) for column in subject.plan.columns}
    alike = {text for text in set(texts.values()) if len(text) < 60 and tuple(keys_of(text)) in names}
    labels = [index for index, text in texts.items() if text in alike]
    return labels if 2 * len(labels) > len(texts) else []


def _no_identifiers(column: Column, texts: dict[int, str]) -> list[int]:
    """Words among numbers show that a record of several lines was read as several records."""
    if not names_identifier(column.name):
        return []
    words = [
        index for index, text in texts.items() if not _DIGIT.search(text) and re.search("[a-z]{3}", text)
    ]
    varied = len({texts[index] for index in words}) > 1
    return words if varied and len(texts) <= 4 * len(words) and len(words) < len(texts) else []
