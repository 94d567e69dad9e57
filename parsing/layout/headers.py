"""Recognises a table's header, which may run over several lines."""

import re
from dataclasses import dataclass
from itertools import pairwise

from parsing.layout import vocabulary
from parsing.layout.cards import holds_pairs
from parsing.layout.figures import is_blank, is_figure
from parsing.layout.geometry import Line, Phrase, Sheet, overlap
from parsing.layout.lines import rule_between, rule_under

LIST_MARK = re.compile(r"\W|\(?\w{1,4}[.)]|\d+(?:\.\d+)+\.?")
MAX_LINES = 7
# Twice the columns that a table may have. Pairing labels with columns takes cubic time.
_MAX_LABELS = 120
_YEAR_OR_RATE = re.compile(r"(?:19|20)\d\d|\d{1,2} ?%")
_NUMBERED_NAME = re.compile(r"^[^\W\d]+[.:]? #?(?!(?:19|20)\d\d)\d+\b")
_LABEL_AND_VALUE = re.compile(r": *\S|\d{5}|@|^[\d/-]{6,}$|^[A-Z#][A-Z\d-]*\d{4}|\d[./]\d\d[./]\d{4}")


@dataclass(slots=True)
class Header:
    start: int
    end: int
    lines: list[Line]
    named: bool  # its words are those of headers

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for line in self.lines for phrase in line.phrases]


def could_be_label(text: str) -> bool:
    return not is_figure(text) or bool(_YEAR_OR_RATE.fullmatch(text))


def could_head(line: Line) -> bool:
    if len(line.phrases) > _MAX_LABELS or any(len(phrase.tokens) > 8 for phrase in line.phrases):
        return False
    if len(line.phrases) > 1 and (
        holds_pairs(line) or (any(is_blank(p.text) for p in line.phrases[1:]) and not is_named(line.phrases))
    ):
        return False
    return not any(
        not could_be_label(phrase.text)
        or (len(phrase.text) == 1 and not phrase.text.isalnum() and phrase.text not in "#%€$£/-Ø§")
        or _LABEL_AND_VALUE.search(phrase.text)
        for phrase in line.phrases
    ) and not vocabulary.PAGE_MARK.search(line.text)


def is_named(phrases: list[Phrase]) -> bool:
    hits = sum(vocabulary.names_column(phrase.text) for phrase in phrases)
    return hits >= 2 and 2 * hits >= len(phrases)


def header_at(sheet: Sheet, index: int, floor: int) -> Header | None:
    """The header whose first line of several phrases is at `index`. It reaches no higher than `floor`."""
    lines = sheet.lines
    first = lines[index]
    if len(first.phrases) < 2 or not could_head(first) or is_prose(first):
        return None
    start, end = index, index + 1
    closing = _closing_rule(sheet, index)
    while end < len(lines) and end - start < MAX_LINES and lines[end].phrases and could_head(lines[end]):
        if names_a_group(lines[end], lines[start:end]):
            break
        if end >= closing and not _goes_on(sheet, lines[start:end], lines[end]):
            break
        end += 1
    while start > floor and end - start < MAX_LINES and _leads_in(sheet, lines[start - 1], lines[start:end]):
        start -= 1
    header = Header(start, end, lines[start:end], named=False)
    header.named = is_named(header.phrases) or is_named(
        max(header.lines, key=lambda line: len(line.phrases)).phrases
    )
    return header


def is_prose(line: Line) -> bool:
    """A list item, or a line of running text with wide spaces."""
    first, last = line.phrases[0], line.phrases[-1]
    if len(line.phrases) == 2 and LIST_MARK.fullmatch(first.text) and not is_named(line.phrases):
        return True
    words = [token.text for token in line.tokens]
    grammar = sum(map(vocabulary.is_function_word, words))
    widest = max(b.left - a.right for a, b in pairwise(line.phrases))
    return (grammar > 1 and widest < 2 * line.size) or (
        len(last.tokens) > 4 and last.text.endswith((".", ",", ";"))
    )


def _closing_rule(sheet: Sheet, index: int) -> int:
    """The line before which a rule closes the header, if all up to there is closely set like one."""
    lines = sheet.lines
    first = lines[index]
    for end in range(index + 1, min(len(lines), index + MAX_LINES + 1)):
        above, line = lines[end - 1], lines[end]
        if not line.phrases or rule_between(sheet, above, line, first.left, first.right):
            return end
        if not could_head(line) or line.top - above.bottom > 0.6 * line.size or line.bold != first.bold:
            break
    return index


def _goes_on(sheet: Sheet, lines: list[Line], line: Line) -> bool:
    above = lines[-1]
    gap = line.top - above.bottom
    if gap > 0.9 * line.size:
        return False
    typical = all(_is_part_of_label(phrase) for phrase in line.phrases)
    if rule_between(sheet, above, line, min(above.left, line.left), max(above.right, line.right)):
        # A rule may underline a heading over a group of columns.
        return typical and len(line.phrases) > len(above.phrases) and line.bold == above.bold
    if gap < -0.2 * line.size:  # Labels of one and of two lines, centred on each other.
        return True
    if typical and (len(line.phrases) > 1 or line.bold == above.bold):
        return not (len(line.phrases) == 1 and _heads_a_group(lines, line))
    if all(map(_is_broken, _labels_above(lines, line))) and _labels_above(lines, line):
        return True
    alike = line.bold == above.bold and abs(line.size - above.size) < 0.3
    if not alike or gap >= 0.45 * line.size:
        return False
    if len(line.phrases) > 1:
        return line.bold or is_named(line.phrases)
    return line.bold and len(_labels_above(lines, line)) == 1 and line.text[0].islower()


def names_a_group(line: Line, lines: list[Line]) -> bool:
    """Such as "Unit 118" at the table's left edge."""
    return line.left < min(other.left for other in lines) + line.size and bool(
        _NUMBERED_NAME.search(line.phrases[0].text)
    )


def _heads_a_group(lines: list[Line], line: Line) -> bool:
    """ "Material" below the header is a group's heading; "netto" below "Preis" is part of the label."""
    above = _labels_above(lines, line)
    left = min(other.left for other in lines)
    right = max(other.right for other in lines)
    on_the_left = line.left < (left + right) / 2 and len(line.text) > 6 and line.text[0].isupper()
    tight = line.top - lines[-1].bottom < 0.35 * line.size
    return len(above) > 1 or (
        on_the_left and not (tight and (len(lines) > 1 or lines[0].bold == line.bold is True))
    )


def _labels_above(lines: list[Line], line: Line) -> list[Phrase]:
    return [
        label for label in lines[-1].phrases if any(overlap(label, phrase) > 0 for phrase in line.phrases)
    ]


def _is_broken(phrase: Phrase) -> bool:
    return phrase.text.endswith(("-", "/"))


def _is_part_of_label(phrase: Phrase) -> bool:
    return not re.search(r"\d{3}", phrase.text) and vocabulary.only_header_words(phrase.text)


def _heads_columns(sheet: Sheet, line: Line, below: Line) -> bool:
    """Headings over groups of columns, each with a rule of its own."""
    close = below.top - line.bottom < 1.2 * line.size and abs(line.size - below.size) < 0.5
    return (
        close
        and len(line.phrases) > 1
        and all(rule_under(sheet, p) for p in line.phrases)
        and could_head(line)
    )


def _leads_in(sheet: Sheet, line: Line, lines: list[Line]) -> bool:
    below = lines[0]
    if _heads_columns(sheet, line, below):
        return True
    if len(line.phrases) != 1 or line.furniture != below.furniture or not could_head(line):
        return False
    gap, phrase = below.top - line.bottom, line.phrases[0]
    if gap > 0.5 * line.size or abs(line.size - below.size) > 0.5 or line.bold != below.bold:
        return False
    left, right = min(other.left for other in lines), max(other.right for other in lines)
    if rule_between(sheet, line, below, left, right) or phrase.text.endswith(":"):
        return False
    indented = line.left > left + 2 * line.size
    return gap < -0.2 * line.size or _is_broken(phrase) or (indented and len(phrase.tokens) <= 3)
