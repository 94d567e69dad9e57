"""Recognised words, and how several readings of the same print become one."""

import re
from collections import defaultdict
from enum import StrEnum
from statistics import median
from typing import NamedTuple

_SPLIT_NUMBER = re.compile(r"\S*\d(?:[.,] | [.,])\d\d[^\d.,]{0,3}")
_CENTS = re.compile(r"\d[.,]\d\d$")
# An amount in which letters stand for the digits that they resemble.
_AMOUNT = re.compile(r"(?=.*\d.*\d)-?[\dOo][\dOolI]*[.,][\dOo][\dOoCc¢]")
_DOUBLED_MARK = re.compile(r",\.|\.,")
_DIGITS = str.maketrans("OoCc¢lI", "0000011")
_FIRST_WEIGHT = 1.5
_TRUSTED = 80


class Mode(StrEnum):
    """What Tesseract takes a picture for."""

    BLOCK = "6"
    LINE = "7"
    RAW_LINE = "13"


class Word(NamedTuple):
    text: str
    left: int
    top: int
    width: int
    height: int
    confidence: float  # per cent
    disputed: bool = False  # by other readings

    @property
    def doubtful(self) -> bool:
        return self.disputed or self.confidence < _TRUSTED


Line = list[Word]


def with_whole_numbers(line: Line) -> Line:
    """In a font of fixed width, the room beside a decimal mark passes for a space: "12. 50"."""
    words = line[:1]
    for word in line[1:]:
        last = words[-1]
        near = word.left - last.left - last.width < word.height
        if near and _SPLIT_NUMBER.fullmatch(f"{last.text} {word.text}"):
            words[-1] = last._replace(
                text=last.text + word.text,
                width=word.left + word.width - last.left,
                confidence=min(last.confidence, word.confidence),
            )
        else:
            words.append(word)
    return [_in_digits(word) for word in words]


def _in_digits(word: Word) -> Word:
    text = _DOUBLED_MARK.sub(".", word.text)
    if not _AMOUNT.fullmatch(text) or (text := text.translate(_DIGITS)) == word.text:
        return word
    return word._replace(text=text, confidence=min(word.confidence, _TRUSTED - 1))


def middle_of(line: Line) -> float:
    return median(word.top + word.height / 2 for word in line)


def mean_confidence(words: Line) -> float:
    return sum(w.confidence * len(w.text) for w in words) / max(1, sum(len(w.text) for w in words))


def shared(one: Word, other: Word) -> int:
    """The width over which two words stand in the same place."""
    across = min(one.left + one.width, other.left + other.width) - max(one.left, other.left)
    down = min(one.top + one.height, other.top + other.height) - max(one.top, other.top)
    return max(0, across) if 2 * down > min(one.height, other.height) else 0


def _same_place(one: Word, other: Word) -> bool:
    return shared(one, other) > 0.7 * max(one.width, other.width)


def _worth(line: Line) -> float:
    return sum((word.confidence - 30) * sum(map(str.isalnum, word.text)) for word in line)


def better_of(one: list[Line], other: list[Line]) -> list[Line]:
    """Of two readings of a line the surer one, with those words of the other that are surer still."""
    kept: list[tuple[int, float, Line]] = []
    entries = [(0, line) for line in one] + [(1, line) for line in other]
    for reading, line in sorted(entries, key=lambda entry: _worth(entry[1]))[::-1]:
        middle, reach = middle_of(line), 2 * max(word.height for word in line)
        near = [words for its, level, words in kept if its != reading and abs(level - middle) < reach]
        rivals = [
            (words, at, new)
            for words in near
            for at, old in enumerate(words)
            for new in line
            if shared(old, new)
        ]
        if not rivals:
            kept.append((reading, middle, list(line)))
        for words, at, new in rivals:
            if _same_place(words[at], new) and new.confidence > words[at].confidence:
                words[at] = new
    return [line for _, _, line in sorted(kept, key=lambda entry: entry[1])]


def voted(first: Line, others: list[Line]) -> Line:
    """The surest reading of one phrase, each word in the spelling that the readings together trust most.

    The `first` had the whole line to go by, and counts for more.
    """
    ballots = [(word, _FIRST_WEIGHT) for word in first] + [(word, 1.0) for line in others for word in line]
    words = []
    for word in max([first, *others], key=_worth):
        rivals = [(rival, weight) for rival, weight in ballots if rival is word or _same_place(word, rival)]
        votes: defaultdict[str, float] = defaultdict(float)
        for rival, weight in rivals:
            votes[_without_marks(rival.text)] += weight * (rival.confidence + 1) * min(len(rival.text), 4)
        winner = max(votes, key=votes.__getitem__)
        agreeing = [rival for rival, _ in rivals if _without_marks(rival.text) == winner]
        # A faint decimal mark is more often missed than imagined.
        best = max(agreeing, key=lambda rival: (bool(_CENTS.search(rival.text)), rival.confidence))
        confidence = max(rival.confidence for rival in agreeing)
        disputed = votes[winner] < 0.7 * sum(votes.values())
        words.append(word._replace(text=best.text, confidence=confidence, disputed=disputed))
    return words


def _without_marks(text: str) -> str:
    return text.replace(".", "").replace(",", "")
