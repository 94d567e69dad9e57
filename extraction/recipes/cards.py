"""Puts cards that are printed side by side one after the other, so that each reads like a block."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from extraction.document.lines import Line
from extraction.recipes.recipe import Cards
from extraction.recipes.selection import select


def unfolded(text: str, lines: Sequence[Line], kinds: Sequence[Cards]) -> Sequence[Line]:
    if not kinds:
        return lines
    opening = {line.index: kind for kind in reversed(kinds) for line in select(lines, kind.lines)}
    result: list[Line] = []
    at = 0
    while at < len(lines):
        cards, stop = opening.get(at), at + 1
        count = len(lines[at].cells) // cards.width if cards else 1
        while (
            count > 1
            and stop < len(lines)
            and stop not in opening
            and stop - at < (cards.height if cards else 0)
        ):
            stop += 1
        block = lines[at:stop]
        owners = _table_owners(block, count)
        for card in range(max(count, 1)):
            for line in block:
                if line.index not in owners:
                    result += filter(None, [_share(text, line, card, count)])
                elif owners[line.index] == card:
                    result.append(line)
        at = stop
    return [replace(line, index=index) for index, line in enumerate(result)]


def _table_owners(block: Sequence[Line], count: int) -> dict[int, int]:
    """The cards' own tables come one after the other in the text. For each of their lines, its card."""
    rows = [line for line in block if line.header is not None]
    if count <= 1 or not rows or rows[0].kind != "header":
        return {}
    numbers = list(accumulate(line.kind == "header" for line in rows))
    return {
        line.index: number - 1 for line, number in zip(rows, numbers, strict=True) if numbers[-1] == count
    }


def _share(text: str, line: Line, card: int, count: int) -> Line | None:
    """A line whose cells cannot be shared out evenly stays with the first card."""
    if count <= 1 or len(line.cells) % count or not line.cells:
        return None if card else line
    width = len(line.cells) // count
    cells = line.cells[card * width : (card + 1) * width]
    start, end = cells[0][0], cells[-1][1]
    return Line(line.index, start, end, text[start:end], cells)
