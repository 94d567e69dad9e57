"""Plain text: line breaks are kept, and tables aligned with spaces or tabs are found as on a printed page."""

import re
from itertools import groupby

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.input_file import InputFile
from parsing.formats.separated import pasted_tables, write_rows
from parsing.layout.finder import find_tables
from parsing.layout.geometry import Sheet, Token
from parsing.layout.lines import set_lines
from parsing.layout.page_writer import write_table
from parsing.pieces import pieces_of
from parsing.unicode import mend_lines, normalise

# Finding tables by their alignment is slow. This much is about 5,000 pages of them.
MAX_ALIGNED_CHARACTERS = 20_000_000
# The text is laid out as by a typewriter, in points.
_SIZE, _PITCH, _LEADING = 10.0, 6.0, 12.0
_WORD = re.compile(r"[^\s|]+|\|")
_GAP = re.compile(r"\S(?:  |\t| \| )\s*\S")
_REACH = 12  # A table's lines are at most this far from one with a gap.
# Text that belongs to another format would come out as a heap of markup.
_MARKUP = re.compile(r"\s*(?:<!doctype html|<html|%!PS)", re.IGNORECASE)


def recognises(source: InputFile) -> bool:
    return source.opening is not None and not _MARKUP.match(source.opening)


def read(source: InputFile) -> ParsedDocument:
    builder = Builder("text/plain")
    write_text(source.text(), builder)
    return builder.finish()


def write_text(text: str, builder: Builder) -> None:
    allowed = MAX_ALIGNED_CHARACTERS
    for piece in pieces_of(text):
        lines = normalise(piece).split("\n")
        done = 0
        for start, end, rows in pasted_tables(lines):
            allowed -= _write_aligned(lines[done:start], builder, allowed)
            write_rows(rows, builder)
            done = end
        allowed -= _write_aligned(lines[done:], builder, allowed)


def _write_aligned(lines: list[str], builder: Builder, allowed: int) -> int:
    """Returns the number of characters that were searched for tables."""
    lines = [line.rstrip() for line in lines]
    near = _near_gaps(lines) if allowed > 0 else set()
    if near:
        _write_with_tables(lines, near, builder)
    else:
        _paragraphs(lines, builder)
    return sum(len(lines[number]) for number in near if 0 <= number < len(lines))


def _write_with_tables(lines: list[str], near: set[int], builder: Builder) -> None:
    sheet = Sheet(1, _PITCH * 100, _LEADING * len(lines), _tokens(lines, near), printed=False)
    set_lines(sheet)
    done = 0
    for part in find_tables(sheet, None):
        first, last = (round(sheet.lines[at].top / _LEADING) for at in (part.start, part.end - 1))
        _paragraphs(lines[done:first], builder)
        write_table(part, builder, ())
        done = last + 1
    _paragraphs(lines[done:], builder)


def _paragraphs(lines: list[str], builder: Builder) -> None:
    for paragraph in re.split(r"\n{2,}", mend_lines("\n".join(lines))):
        builder.paragraph(paragraph)


def _near_gaps(lines: list[str]) -> set[int]:
    near: set[int] = set()
    for number, line in enumerate(lines):
        if _GAP.search(line):
            near.update(range(number - _REACH, number + _REACH + 1))
    return near


def _tokens(lines: list[str], near: set[int]) -> list[Token]:
    tokens = []
    for number, line in enumerate(_expand_tabs(lines)):
        if number in near:
            top = number * _LEADING
            tokens += [
                Token(word[0], word.start() * _PITCH, top, word.end() * _PITCH, top + _SIZE)
                for word in _WORD.finditer(line)
            ]
    return tokens


def _expand_tabs(lines: list[str]) -> list[str]:
    """One tab between fields separates columns whatever their widths; several tabs align them by eye."""
    expanded: list[str] = []
    for tabbed, group in groupby(lines, key=lambda line: "\t" in line):
        block = list(group)
        rows = [line.split("\t") for line in block]
        if not tabbed:
            expanded += block
        elif all(rows[0][1:]) and max(map(len, rows)) == len(rows[0]):
            widths = [max(len(row[at]) for row in rows if at < len(row)) + 3 for at in range(len(rows[0]))]
            expanded += ["".join(map(str.ljust, row, widths)) for row in rows]
        else:
            expanded += [line.expandtabs() for line in block]
    return expanded
