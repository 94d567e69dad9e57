"""Tells whether two documents of a layout print the same kinds of value."""

import re
from collections.abc import Iterator, Sequence

from extraction.checks.printed import WORD, Printed
from extraction.document.lines import Line, digest
from parsing.values.text_search import words_of

# A word before a colon or a figure, or the letters that open a code such as "PO-17".
_LABEL = re.compile(r"(?<![^\W\d_])([^\W\d_]{2,})(?: ?:|[^\w|]{0,4}\d)")


def label_digest(printed: Printed, columns: Sequence[str]) -> str:
    """Differs where one has a label, a filled table column or a word of `columns` that the other lacks."""
    named = set(words_of(" ".join(columns))) & set(words_of(printed.text))
    labels = {label.casefold() for line in printed.lines for label in _labels(printed, line)}
    return digest(sorted(labels | named))


def _labels(printed: Printed, line: Line) -> Iterator[str]:
    # Outside a table's rows any word may be a label, or a value that needs none. A month's name is neither.
    pattern = _LABEL if line.kind == "data" else WORD
    for match in pattern.finditer(printed.text, line.start, line.end):
        if not any(start <= match.start() < end for start, end in printed.dates(line)):
            yield match[pattern.groups]
    if line.kind == "data":
        yield from (f"{index} of {line.header}" for index, cell in enumerate(line.cells) if cell[0] < cell[1])
