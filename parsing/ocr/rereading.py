"""Reads again, one by one, the phrases of a page that were missed or that Tesseract is unsure of."""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from PIL.Image import Image

from parsing.ocr.phrases import MARGIN, Area, cut_out, find_phrases
from parsing.ocr.readings import Line, Mode, Word, mean_confidence, middle_of, voted

Reader = Callable[[list[Image], Mode], list[Line]]


class _Way(NamedTuple):
    mode: Mode
    height: int  # in pixels
    widening: float
    blur: float


# No way is better than the others, but they make different mistakes.
_WAYS = (_Way(Mode.LINE, 24, 1.2, 0.7), _Way(Mode.RAW_LINE, 26, 1.2, 0.7), _Way(Mode.LINE, 34, 1, 1))
_SURE_WORD, _SURE_FIGURE, _LEAST = 60, 95, 40  # per cent of confidence
_MOST_PHRASES = 40


def usual_height(lines: list[Line]) -> float | None:
    heights = [word.height for line in lines for word in line if len(word.text) > 2]
    return median(heights) if len(heights) > 5 else None


def reread(image: Image, lines: list[Line], read: Reader) -> list[Line]:
    """`read` gives the words of each picture of a single line."""
    if not (usual := usual_height(lines)):
        return lines
    levels = [(middle_of(line), line) for line in lines]
    areas, image = find_phrases(image, usual)
    found = [(area, _words_in(area, levels)) for area in areas]
    doubtful = sorted((entry for entry in found if _doubt(*entry) > 0), key=lambda entry: -_doubt(*entry))
    doubtful = doubtful[:_MOST_PHRASES]
    if not doubtful:
        return lines
    readings = [_read(image, [area for area, _ in doubtful], usual, way, read) for way in _WAYS]
    lines = [list(line) for line in lines]
    for (area, old), *again in zip(doubtful, *readings, strict=True):
        words = voted(old, [reading for reading in again if mean_confidence(reading) >= _LEAST])
        # Specks and ornaments give a letter or two.
        if old or sum(sum(map(str.isalnum, word.text)) for word in words if word.confidence > _SURE_WORD) > 2:
            _replace(lines, old, words, area)
    return sorted(filter(None, lines), key=middle_of)


def _read(image: Image, areas: list[Area], usual: float, way: _Way, read: Reader) -> list[Line]:
    sizes = [_size(area, usual, way.height, way.widening) for area in areas]
    pictures = [cut_out(image, area, size, way.blur) for area, size in zip(areas, sizes, strict=True)]
    found = zip(read(pictures, way.mode), areas, sizes, strict=True)
    return [[_on_page(word, area, size) for word in words] for words, area, size in found]


def _words_in(area: Area, levels: list[tuple[float, Line]]) -> Line:
    left, top, right, bottom = area
    return sorted(
        (
            word
            for level, line in levels
            if abs(level - top) < 4 * (bottom - top)
            for word in line
            if left <= word.left + word.width / 2 <= right
            # A word's box may reach far into its neighbours' lines.
            and top <= (level if word.height > 1.3 * (bottom - top) else word.top + word.height / 2) <= bottom
        ),
        key=lambda word: word.left,
    )


def _doubt(area: Area, words: Line) -> float:
    """Above 0 for a phrase that is worth another reading; highest for missed print and for figures."""
    left, top, right, bottom = area
    if any(
        word.left < left - (bottom - top) or word.left + word.width > right + bottom - top for word in words
    ):
        return 0  # Part of a word would be read for the whole.
    if 2 * sum(word.width for word in words) < right - left:
        return 200 if right - left > 1.5 * (bottom - top) else 1
    figures = [word.confidence for word in words if sum(map(str.isdigit, word.text)) > 1]
    if figures and min(figures) < _SURE_FIGURE:
        return 200 - min(figures)
    return _SURE_WORD - min(word.confidence for word in words)


def _size(area: Area, usual: float, height: int, widening: float) -> tuple[int, int]:
    left, top, right, bottom = area
    if widening > 1 and bottom - top > 1.6 * usual:  # A till doubles its letters' height, not their width.
        widening = (bottom - top) / usual
    return min(4000, max(1, round((right - left) * widening * height / (bottom - top)))), height


def _on_page(word: Word, area: Area, size: tuple[int, int]) -> Word:
    left, top, right, bottom = area
    scale = (right - left) / size[0]
    start = max(left, left + round((word.left - MARGIN) * scale))
    width = max(1, min(round(word.width * scale), right - start))
    return word._replace(left=start, top=top, width=width, height=bottom - top)


def _replace(lines: list[Line], old: Line, new: Line, area: Area) -> None:
    homes = [line for line in lines if any(word in line for word in old)]
    for line in homes:
        line[:] = [word for word in line if word not in old]
    homes = homes or [line for line in lines if line and area[1] <= middle_of(line) <= area[3]]
    if homes:
        homes[0][:] = sorted(homes[0] + new, key=lambda word: word.left)
    else:
        lines.append(new)
