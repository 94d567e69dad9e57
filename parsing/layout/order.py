"""Puts text that stands side by side into reading order: columns of prose, address blocks and side bars."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median

from parsing.layout import vocabulary
from parsing.layout.figures import is_amount, is_figure
from parsing.layout.geometry import Line, Phrase, Sheet, Token
from parsing.layout.kinds import label_of
from parsing.layout.lines import make_lines
from parsing.values import totals

_MIN_PROSE_LINES = 4
_LABELLED = re.compile(r"[^\W\d]\.?: *\S")

Side = list[list[Token]]


def in_reading_order(lines: list[Line]) -> Iterator[list[Line]]:
    while lines:
        found = _gutter(lines, _is_prose, _MIN_PROSE_LINES, _are_columns) or _gutter(
            lines, _is_wordy, 2, _are_blocks
        )
        if found is None:
            yield lines
            return
        start, end, x = found
        yield from in_reading_order(lines[:start])
        for side in _sides(lines[start:end], x):
            yield from in_reading_order(make_lines([token for tokens in side for token in tokens], []))
        lines = lines[end:]


def set_side_bar_apart(sheet: Sheet) -> None:
    """Letterheads run small print down a margin, where it would join the lines of a table."""
    tokens = sheet.tokens
    if len(tokens) < 30:
        return
    size = median(token.bottom - token.top for token in tokens[:: 1 + len(tokens) // 100])
    small = [token for token in tokens if token.bottom - token.top < 0.93 * size]
    if len(small) < 10:
        return
    main = [
        t
        for t in tokens
        if t.bottom - t.top >= 0.93 * size and 0.2 < (t.top - sheet.top) / sheet.height < 0.9
    ]
    main = main if len(main) > 10 else [token for token in tokens if token.bottom - token.top >= 0.93 * size]
    left, right = min(token.left for token in main), max(token.right for token in main)
    for beside in ([t for t in small if t.right < left - size], [t for t in small if t.left > right + size]):
        lines = make_lines(beside, [])
        worded = sum(any(letter.isalpha() for letter in line.text) and len(line.tokens) > 1 for line in lines)
        if len(lines) > 5 and 2 * worded > len(lines) and not any(is_amount(line.text) for line in lines):
            gone = set(beside)
            sheet.tokens = [token for token in sheet.tokens if token not in gone]
            sheet.side_bar += lines


def _gutter(
    lines: list[Line], opens: Callable[[Phrase], bool], least: int, holds: Callable[[Side, Side], bool]
) -> tuple[int, int, float] | None:
    """The first stretch of lines with a gutter before `least` phrases that begin flush with each other."""
    margin = min(line.left for line in lines)
    starts: dict[int, list[int]] = {}
    for index, line in enumerate(lines):
        for phrase in line.phrases:
            if phrase.left > margin + 10 * line.size and opens(phrase):
                starts.setdefault(round(phrase.left / 2), []).append(index)
    for edge, indexes in sorted(starts.items()):
        x, end = edge * 2 - 3.0, 0
        for index in indexes if len(indexes) >= least else ():
            if index < end or _crosses(lines[index], x):
                continue
            start, end = index, index + 1
            while start and not _crosses(lines[start - 1], x) and _near(lines[start - 1], lines[start]):
                start -= 1
            while end < len(lines) and not _crosses(lines[end], x) and _near(lines[end - 1], lines[end]):
                end += 1
            if sum(start <= other < end for other in indexes) >= least and holds(
                *_sides(lines[start:end], x)
            ):
                return start, end, x
    return None


def _sides(lines: list[Line], x: float) -> tuple[Side, Side]:
    left = [[token for token in line.tokens if token.left < x] for line in lines]
    right = [[token for token in line.tokens if token.left >= x] for line in lines]
    return [tokens for tokens in left if tokens], [tokens for tokens in right if tokens]


def _crosses(line: Line, x: float) -> bool:
    """A total belongs to its label, and a price and amount to their item, however far apart they stand."""
    texts = [phrase.text for phrase in line.phrases]
    is_priced = line.left < x < line.right and bool(texts) and is_amount(texts[-1])
    if is_priced and (totals.is_total(label_of(texts)) or (len(texts) > 2 and is_amount(texts[-2]))):
        return True
    return any(token.left < x + 1.5 and token.right > x - 1.5 for token in line.tokens)


def _near(above: Line, below: Line) -> bool:
    return below.top - above.bottom < 2.5 * max(above.size, below.size)


def _is_prose(phrase: Phrase) -> bool:
    return len(phrase.tokens) >= 3 and len(phrase.text) >= 22


def _is_wordy(phrase: Phrase) -> bool:
    return phrase.text[0].isalpha() and not is_figure(phrase.text)


def _has_gap(tokens: list[Token], width: float) -> bool:
    return any(b.left - a.right > width * (a.bottom - a.top) for a, b in pairwise(tokens))


def _are_columns(*sides: Side) -> bool:
    for side in sides:
        prose = [tokens for tokens in side if _is_prose(Phrase(tokens)) and not _has_gap(tokens[1:], 2.5)]
        running = sum(token.text[0].islower() for tokens in prose for token in tokens)
        if len(prose) < max(_MIN_PROSE_LINES, 0.5 * len(side)) or running < 1.5 * len(prose):
            return False
    return True


def _are_blocks(left: Side, right: Side) -> bool:
    """Blocks that have nothing to do with each other, unlike labels and their values."""
    if len(left) < 2 or any(is_amount(tokens[-1].text) for tokens in left):
        return False
    beside = [
        (a, b)
        for a in left
        for b in right
        if abs(a[-1].bottom - b[0].bottom) < 0.3 * (b[0].bottom - b[0].top)
    ]
    if any(b[0].left - a[-1].right < b[0].bottom - b[0].top for a, b in beside):
        return False
    labels = sum(a[-1].text.endswith(":") or vocabulary.is_field_label(Phrase(a).text) for a, _ in beside)
    if 3 * labels > len(beside):
        return False
    labelled = sum(
        bool(_LABELLED.search(Phrase(tokens).text))
        or (_has_gap(tokens, 1) and vocabulary.names_column(tokens[0].text))
        for tokens in right
    )
    postal = all(
        any(vocabulary.POSTCODE.search(Phrase(tokens).text) for tokens in side) for side in (left, right)
    )
    return postal or (labelled > 1 and 2 * labelled >= len(right))
