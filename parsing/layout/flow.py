"""The text outside tables: its paragraphs and headings."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise
from statistics import median

from parsing.builder import Builder
from parsing.layout.geometry import Line
from parsing.layout.order import in_reading_order
from parsing.layout.runs import Stretch, make_run

_MARKER = re.compile(
    r"[•▪●◦*–-]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+|§"
)
_LABELLED = re.compile(r"[A-ZÄÖÜ](?:[^\s\d.,;:]* ){0,5}[^\s\d.,;:]+: \S")
_NUMBERED = re.compile(
    r"(?:(?:§|art(?:icle|ikel|\.)|section|abschnitt|chapter|kapitel|chapitre|hoofdstuk"
    r"|anlage|annexe?|appendix|exhibit|schedule|bijlage) ?(?:\d+[a-z]?|[IVXLC]+|[A-Z])\b"
    r"|(\d{1,2}(?:\.\d{1,2})*)\.?(?= \D)|[IVX]+\.(?= ))",
    re.IGNORECASE,
)


def write_flow(lines: list[Line], body_size: float, builder: Builder, known: Container[str]) -> None:
    for column in in_reading_order(lines):
        right = max(line.right for line in column)
        for paragraph in _paragraphs(column, body_size):
            run = make_run(_stretches(paragraph, right), known)
            if level := _heading_level(paragraph, body_size):
                run.text = run.text.replace("\n", " ").replace("\t", " ")
                builder.heading(run, level)
            else:
                builder.paragraph(run)


def _paragraphs(lines: list[Line], body_size: float) -> Iterator[list[Line]]:
    gaps = sorted(max(0.0, below.top - above.bottom) for above, below in pairwise(lines))
    usual = min(gaps[len(gaps) // 4], body_size * (1.4 if len(gaps) > 8 else 0.5)) if gaps else 0.0
    start = 0
    for index, (above, below) in enumerate(pairwise(lines), 1):
        if (
            below.top - above.bottom > usual + 0.4 * below.size
            or above.furniture != below.furniture
            or (len(above.phrases) <= 2 and _stands_out(above, below, body_size, first=index - start <= 2))
        ):
            yield lines[start:index]
            start = index
    yield lines[start:]


def _stands_out(above: Line, below: Line, body_size: float, *, first: bool) -> bool:
    if max(above.size, below.size) > 1.15 * max(body_size, min(above.size, below.size)):
        return True
    if below.bold and not above.bold and _NUMBERED.match(below.text):
        return True
    return first and above.bold and not below.bold and bool(_NUMBERED.match(above.text))


def _stretches(lines: list[Line], right: float) -> Iterator[Stretch]:
    separator = "\n"
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if len(line.phrases) < 2:
            yield separator, line.tokens
        else:
            starts = {id(phrase.tokens[0]) for phrase in line.phrases[2 if _is_listed(line) else 1 :]}
            cuts = [0, *(at for at, token in enumerate(line.tokens) if id(token) in starts), len(line.tokens)]
            for start, end in pairwise(cuts):
                yield "\t" if start else separator, line.tokens[start:end]
        separator = " " if following and _runs_on(line, following, right) else "\n"


def _is_listed(line: Line) -> bool:
    return len(line.phrases) > 1 and bool(_MARKER.fullmatch(line.phrases[0].text))


def _runs_on(line: Line, following: Line, right: float) -> bool:
    """A line of prose that was broken only because the next word did not fit."""
    word = following.tokens[0]
    return (
        len(line.tokens) >= 6
        and line.right - line.left > 20 * line.size
        and len(line.phrases) - _is_listed(line) == 1 == len(following.phrases)
        and line.right + (word.right - word.left) + 2 * line.size > right
        and (word.text[0].islower() or line.tokens[-1].text.rstrip(",").isalpha())
        and not word.text.endswith(":")
        and not (_LABELLED.match(line.text) and _LABELLED.match(following.text))
        and not _MARKER.fullmatch(word.text)
    )


def _heading_level(lines: list[Line], body_size: float) -> int:
    first = lines[0]
    if len(lines) > 2 or first.furniture or any(len(line.phrases) > 2 for line in lines):
        return 0
    text = " ".join(line.text for line in lines)
    numbered = _NUMBERED.match(text)
    if len(text) > 120 or sum(map(str.isalpha, text)) < 3 or text.endswith((",", ";", ":")):
        return 0
    if any(len(line.phrases) > 1 for line in lines) and not numbered:
        return 0
    if first.size >= 1.15 * body_size:
        return 1 if first.size >= 1.5 * body_size else 2
    bold = all(line.phrases and line.phrases[-1].bold for line in lines)
    if numbered and (
        bold or text.isupper() or (len(text) < 60 and not text.endswith(".") and len(lines) == 1)
    ):
        return min(6, 2 + (numbered[1] or "").count(".")) if bold or not numbered[1] or text.isupper() else 0
    return 3 if bold and len(lines) == 1 and ":" not in text and not text.endswith(".") else 0


def usual_size(lines: list[Line]) -> float:
    return median([line.size for line in lines for _ in range(1 + len(line.tokens) // 4)] or [10.0])
