"""Makes words of recognised letters, and says which of them may be misread."""

import re
from itertools import pairwise
from statistics import fmean, median, mode
from typing import NamedTuple

from parsing.layout.geometry import Token, overlap
from parsing.ocr.engine import Glyph
from parsing.unicode import normalise

# A word is in doubt if one of its letters has less confidence than this.
_TRUSTED = 0.9
_SPLIT_NUMBER = re.compile(r"\S*\d(?:[.,] | [.,])\d\d[^\d.,]{0,3}")
_CENTS = re.compile(r"\D{0,3}\d{1,3}(?:[.,]?\d{3})*[.,]\d\d\D{0,3}")
_MARK = re.compile(r"(?<=\d)[.,](?=\d)")
# A leader must join no label to its value, and the narrow space between a date and its time is often missed.
_OWN_WORD = re.compile(r"\.{4,}|_{4,}|(?<=\d[./-](?:19|20)\d\d)\d\d:\d\d(?::\d\d)?")
# An amount in which letters stand for the digits that they resemble.
_AMOUNT = re.compile(r"(?=.*\d.*\d)[-~]?[\dOo][\dOolI]*[.,][\dOo][\dOoCc¢]")
_DIGITS = str.maketrans("OoCc¢lI~", "0000011-")


class ScannedWord(NamedTuple):
    text: str
    start: float  # in pixels along its line
    end: float
    doubtful: bool


def confidence(letters: list[Glyph]) -> float:
    return fmean(letter.confidence for letter in letters) if letters else 0


def is_noise(letters: list[Glyph]) -> bool:
    """Specks, ornaments and photographs come out as a few signs or ideographs of low confidence."""
    is_latin = any(letter.text.isalnum() and letter.text < "\u0250" for letter in letters)
    return confidence(letters) < (0.5 if is_latin else 0.85)


def words_of(letters: list[Glyph], width: float, height: float) -> list[ScannedWord]:
    """`width` and `height` are the line's, in pixels."""
    steps = [(b.position - a.position) * width for a, b in pairwise(letters) if not b.after_space]
    pitch = min(median(steps), height) if steps else 0.4 * height
    groups = [[letters[0]]]
    borders = {
        at for found in _OWN_WORD.finditer("".join(one.text for one in letters)) for at in found.span()
    }
    for at, (before, letter) in enumerate(pairwise(letters), 1):
        is_far = (letter.position - before.position) * width > max(2.5 * pitch, height)
        if letter.after_space or is_far or at in borders:
            groups.append([])
        groups[-1].append(letter)
    words: list[ScannedWord] = []
    for group in groups:
        text = normalise("".join(letter.text for letter in group))
        # Dots and commas are easily mixed up, but before the cents they mean the same.
        decisive = [one for one in group if one.text not in ".,"] if _CENTS.fullmatch(text) else group
        word = ScannedWord(
            text,
            max(0, group[0].position * width - pitch / 2),
            min(width, group[-1].position * width + pitch / 2),
            min(letter.confidence for letter in decisive) < _TRUSTED,
        )
        if words and word.start - words[-1].end < 1.8 * pitch:
            last = words.pop()
            # In a font of fixed width, the room beside a decimal mark passes for a space: "12. 50".
            if _SPLIT_NUMBER.fullmatch(f"{last.text} {word.text}"):
                word = ScannedWord(
                    last.text + word.text, last.start, word.end, last.doubtful or word.doubtful
                )
            elif word.start - last.end > 0.7 * height and _CENTS.fullmatch(word.text):
                words.append(last)  # A till prints its total in double width, one space from the label.
            else:  # A till's space is as wide as a letter, and is still no gap between columns.
                words.append(last._replace(end=max(last.end, word.start - 0.2 * height)))
        words.append(word)
    return [_in_digits(word) for word in words if word.text]


def _in_digits(word: ScannedWord) -> ScannedWord:
    if not _AMOUNT.fullmatch(word.text) or (text := word.text.translate(_DIGITS)) == word.text:
        return word
    return word._replace(text=text, doubtful=True)


def settle_marks(tokens: list[Token]) -> None:
    """Gives "2.919.78" the decimal mark of the amounts in its column. Without any, it may be a code."""
    amounts = [(token, _MARK.findall(token.text)) for token in tokens if _CENTS.fullmatch(token.text)]
    sound = [(token, marks[-1]) for token, marks in amounts if marks.count(marks[-1]) == 1]
    for token, marks in amounts:
        if marks.count(marks[-1]) > 1:
            column = [mark for other, mark in sound if overlap(token, other) > 0]
            if len(column) > 1:
                decimal = mode(column)
                *groups, cents = _MARK.split(token.text)
                token.text = ("," if decimal == "." else ".").join(groups) + decimal + cents
