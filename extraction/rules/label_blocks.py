"""Finds records that are written as labelled values, one block or one line for each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extraction.document.cells import Source, Span
from extraction.document.lines import Line
from extraction.recipes.patterns import letters_like
from extraction.recipes.recipe import Lines, Origin
from extraction.roles import LINE_AMOUNTS, meaning_of
from extraction.rules.layouts import Layout, PrintedColumn
from parsing.layout.vocabulary import CONTINUATION

_LABEL = re.compile(
    r"(?:^[-*• \t]*|(?<=[,;|] )|(?<=  )|(?<=\t))\**([^\W\d_][^:\n\t,;|*\d]{0,30}?)\**: ?\**[ \t]*"
)
# A value ends where the next label begins, or where a heading says that its group goes on.
VALUE = (
    rf"^[*: ]*(.*?)(?:(?: ?[(,]| [-–—] ) ?(?:{CONTINUATION}|cont\.|forts\.)[^)]{{0,30}}\)?)?"
    r"[ ,;*]*(?:[,;] \**\pL[^:,;|\d]{0,30}:.*)?$"
)
_OF_ITEM = LINE_AMOUNTS | {"description", "quantity", "unit", "unit_price", "vat_rate", "article_number"}
_SAMPLE = 40


class _Pair(NamedTuple):
    label: str
    line: Line
    value: Span


def label_pattern(label: str) -> str:
    return r"\s+".join(re.sub(r"([^\w\x80-\U0010ffff])", r"\\\1", word) for word in label.split())


def label_origin(label: str, where: str = "details") -> Origin:
    """The value after a label, but not after a longer one: "Price" is not in "Unit price"."""
    letters = letters_like(label)
    lines = Lines(pattern=rf"(?:^|[^{letters} ] ?|  ){label_pattern(label)}")
    return Origin.model_validate({"where": where, "lines": lines, "label": label, "part": VALUE})


def label_blocks(source: Source, lines: Sequence[Line]) -> list[Layout]:
    """As in "Description: SSD", "Quantity: 4", "Amount: 520.00". A label that comes again opens a block."""
    blocks: list[dict[str, _Pair]] = []
    pairs = list(_pairs(lines))
    counts = Counter(pair.label for pair in pairs)
    # Labels of the page's header come less often than those of the records.
    least = max(counts.values(), default=0) * 0.6
    opener = next((label for label, count in counts.items() if count > max(1, least)), None)
    for pair, before in zip(pairs, [None, *pairs], strict=False):
        apart = not before or "\n\n" in source.text[before.line.end : pair.line.start]
        if pair.label == opener if opener else apart:
            blocks.append({})
        if blocks:
            blocks[-1].setdefault(pair.label, pair)
    blocks = [block for block in blocks if len(block) > 1]
    if not opener:
        return [_layout(source, [block], list(block)) for block in blocks]
    common = [
        label for label, count in Counter(key for block in blocks for key in block).items() if count > 1
    ]
    blocks = [block for block in blocks if len(block.keys() & common) > 1]
    return [_layout(source, blocks, common)] if blocks else []


def _layout(source: Source, blocks: list[dict[str, _Pair]], labels: list[str]) -> Layout:
    layout = Layout([next(iter(block.values())).line for block in blocks])
    for label in labels:
        spans = [block[label].value if label in block else (0, 0) for block in blocks[:_SAMPLE]]
        layout.columns.append(PrintedColumn(source, label, label_origin(label), spans))
        role, _, exact = meaning_of(label)
        if role and exact and role in _OF_ITEM:
            layout.roles.setdefault(role, (layout.columns[-1].origin,))
    return layout


def _pairs(lines: Sequence[Line]) -> Iterator[_Pair]:
    for line in lines:
        labels = list(_LABEL.finditer(line.text)) if ":" in line.text else []
        for label, following in zip(labels, [*labels[1:], None], strict=False):
            if value := line.text[label.end() : following.start() if following else None].rstrip(" \t,;|*"):
                start = line.start + label.end()
                yield _Pair(label[1].strip(), line, (start, start + len(value)))
