"""Trims what is no part of an item's name in a line of running text: bullets, numbering, labels, leaders."""

import re

from extraction.document.cells import Source, Span
from extraction.rules.line_tables import Line
from extraction.vocabulary import keys_of, lexicon

_BULLET = re.compile(r"[-–*•·] +|\*\*")
_NUMBERING = re.compile(r"(?:([^\W\d_]+)\.? ?)?(\d{1,4})[.:)]* +(?:[-–] )?")
_TAIL = re.compile(r"(?: ?\.(?: ?\.){2,}|[ ,;:=(@*_–-]|(?<= )[àxX×])+$")
_LABEL = re.compile(r"(?:[,;(]| [-–]) ?([^\W\d_]+)\.?$")
_UNIT = re.compile(r"(?i)(?:std|stk|stück|stunden?|tage?|h|hrs?|hours?|days?|pcs?|kg|m)\.? +(?:[xX×] )?")


def trim_names(source: Source, run: list[Line]) -> None:
    text = source.text
    spans = {
        index: (cell.start, cell.end)
        for index, line in enumerate(run)
        if (cell := line.cells.get("description")) and cell.start is not None and cell.end is not None
    }
    numberings = [_NUMBERING.match(text, *span) for span in spans.values()]
    # "1 Notebook", "2 Monitor": only numbers that count up are positions.
    counted = [int(match[2]) if match else 0 for match in numberings] == list(range(1, len(spans) + 1))
    for (index, (start, end)), numbering in zip(spans.items(), numberings, strict=True):
        cells = run[index].cells
        after_count = "quantity" in cells and cells["quantity"].end == start - 1
        if numbering and (_role(numbering[1]) == "position" if numbering[1] else counted):
            cells["position"], start = source.cell(*numbering.span(2)), numbering.end()
        elif bullet := _BULLET.match(text, start, end):
            start = bullet.end()
        elif after_count and (unit := _UNIT.match(text, start, end)):
            cells["unit"], start = source.cell(start, start + len(unit[0].split()[0])), unit.end()
        start, end = _without_tail(text, start, end)
        if start < end:
            cells["description"] = source.cell(start, end)


def _role(word: str) -> str | None:
    return lexicon("roles").exact(keys_of(word))


def _without_tail(text: str, start: int, end: int) -> Span:
    while True:
        label = _LABEL.search(text, start, end)
        tail = label if label and _role(label[1]) in ("quantity", "unit_price", "amount") else None
        if not (tail := tail or _TAIL.search(text, start, end)):
            return start, end
        end = tail.start()
