"""Reads a picture of a page into a sheet of words, upright and level, for the layout and table finder."""

import math
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from parsing.document import Box
from parsing.layout.geometry import Rule, Sheet, Token
from parsing.ocr.engine import Quad, find_lines, recognise, size_of
from parsing.ocr.grid import find_grid
from parsing.ocr.words import ScannedWord, confidence, is_noise, settle_marks, words_of

_SIZE = 10.0  # The usual line of a sheet is scaled to this many points.
_FONT_SIZE = 0.8  # as a share of the height in which a line is found
_SAMPLE = 4  # lines that tell which way is up


class _Phrase(NamedTuple):
    """Its place is that on the levelled page, in pixels."""

    words: list[ScannedWord]
    quad: Quad
    left: float
    right: float
    middle: float
    height: float


def read_page(image: Image, number: int) -> tuple[Sheet, int] | None:
    """The sheet, and the quarter turns clockwise that put the picture upright. None if it has no text."""
    quads = find_lines(image)
    if turns := _turns(image, quads):
        image = image.rotate(-90 * turns, expand=True)
        quads = find_lines(image)
    if not quads:
        return None
    slant = _slant(quads)
    image, quads, borders = find_grid(image, _without_overlaps(quads))
    level = np.array([[math.cos(slant), -math.sin(slant)], [math.sin(slant), math.cos(slant)]])
    centre = np.array(image.size) / 2
    phrases: list[_Phrase] = []
    asides: list[_Phrase] = []
    for quad in quads:
        width, height = size_of(quad)
        readings = [(recognise(image, quad), quad)]
        if height > 2.5 * width:  # It may run up or down the margin.
            readings += [
                (recognise(image, turned), turned) for turned in (_turned(quad, 1), _turned(quad, 3))
            ]
        letters, best = max(readings, key=lambda reading: confidence(reading[0]) * min(len(reading[0]), 3))
        if not is_noise(letters):
            xs, ys = ((best - centre) @ level + centre).T.tolist()
            words = words_of(letters, *size_of(best))
            phrase = _Phrase(words, best, min(xs), max(xs), fmean(ys), size_of(best)[1])
            is_level = best is quad and (width < 2 * height or abs(_angle(quad) - slant) < 0.3)
            (phrases if is_level else asides).append(phrase)
    if not any(len(word.text) > 2 and not word.doubtful for phrase in phrases for word in phrase.words):
        return None
    sheet = _sheet(phrases, asides, image.size, turns, number)
    sheet.rules = [_rule(((ends - centre) @ level + centre) * sheet.width / image.width) for ends in borders]
    return sheet, turns


def _rule(ends: np.ndarray) -> Rule:
    (left, top), (right, bottom) = ends.tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    return Rule(x, top, x, bottom) if bottom - top > right - left else Rule(left, y, right, y)


def _without_overlaps(quads: list[Quad]) -> list[Quad]:
    """Where two stretches of one line overlap, each would read a part of the other's letter as one more."""
    joined: list[Quad] = []
    for quad in sorted(quads, key=lambda quad: quad[0, 0]):
        (left, top), (_, bottom) = quad[0].tolist(), quad[3].tolist()
        slack = 0.3 * (bottom - top)
        for at, other in enumerate(joined):
            if (
                left < other[1, 0] < quad[1, 0]
                and max(abs(other[1, 1] - top), abs(other[2, 1] - bottom)) < slack
            ):
                joined[at] = np.array([other[0], quad[1], quad[2], other[3]])
                break
        else:
            joined.append(quad)
    return joined


def _turned(quad: Quad, turns: int) -> Quad:
    """Its corners in the order that they have once the picture is turned clockwise."""
    return np.roll(quad, turns, axis=0)


def _turns(image: Image, quads: list[Quad]) -> int:
    """The lines' shapes tell whether the page lies on its side, and reading a few tells which way is up."""
    lying = sum(width - height for width, height in map(size_of, quads)) < 0
    first, second = (1, 3) if lying else (0, 2)
    sample = sorted(quads, key=lambda quad: abs(np.divide(*size_of(_turned(quad, first))) - 8))[:_SAMPLE]

    def legibility(turns: int) -> float:
        return sum(confidence(recognise(image, _turned(quad, turns))) for quad in sample)

    return max(first, second, key=legibility)


def _angle(quad: Quad) -> float:
    across, down = quad[1] - quad[0]
    return math.atan2(down, across)


def _slant(quads: list[Quad]) -> float:
    longest = sorted(quads, key=lambda quad: size_of(quad)[0], reverse=True)[: max(3, len(quads) // 4)]
    return median([_angle(quad) for quad in longest])


def _lines(phrases: list[_Phrase]) -> list[list[_Phrase]]:
    """Each phrase joins the line that ends at its height, so a line holds together on curled paper."""
    lines: list[list[_Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        fitting = (
            line
            for line in lines
            if abs(line[-1].middle - phrase.middle) < 0.45 * min(line[-1].height, phrase.height)
            and line[-1].right - phrase.left < phrase.height
        )
        if line := min(fitting, key=lambda line: abs(line[-1].middle - phrase.middle), default=None):
            line.append(phrase)
        else:
            lines.append([phrase])
    return lines


def _sheet(
    phrases: list[_Phrase], asides: list[_Phrase], size: tuple[int, int], turns: int, number: int
) -> Sheet:
    usual = median(phrase.height for phrase in phrases for _ in phrase.words)
    scale = _SIZE / (_FONT_SIZE * usual)

    def tokens(line: list[_Phrase]) -> list[Token]:
        # Heights vary with the letters, so only a clearly larger one is taken for a larger font.
        height = median(phrase.height for phrase in line)
        half = _SIZE / 2 * (height / usual if height > 1.5 * usual else 1)
        middle = fmean(phrase.middle for phrase in line) * scale
        return [
            Token(
                word.text,
                (phrase.left + word.start) * scale,
                middle - half,
                (phrase.left + word.end) * scale,
                middle + half,
                page=number,
                box=_box(word, phrase.quad, size, turns),
                doubtful=word.doubtful,
            )
            for phrase in line
            for word in phrase.words
        ]

    upright = [token for line in _lines(phrases) for token in tokens(line)]
    settle_marks(upright)
    return Sheet(number, size[0] * scale, size[1] * scale, upright, asides=[tokens([one]) for one in asides])


def _box(word: ScannedWord, quad: Quad, size: tuple[int, int], turns: int) -> Box:
    """On the page as it is displayed, before it was turned to be read."""
    along = (quad[1] - quad[0]) / size_of(quad)[0]
    corners = np.array([quad[corner] + along * at for corner in (0, 3) for at in (word.start, word.end)])
    xs, ys = (corners / size).clip(0, 1).T.tolist()
    left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
    for _ in range(turns):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    return left, top, right, bottom
