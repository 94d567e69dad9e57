"""Corrects a header once the rows have shown where the columns are."""

import re

from parsing.layout import vocabulary
from parsing.layout.cards import holds_pairs, same_style
from parsing.layout.columns import Column
from parsing.layout.extent import Body
from parsing.layout.figures import is_amount
from parsing.layout.geometry import Line, Sheet, overlap
from parsing.layout.headers import MAX_LINES, Header, could_head, is_named, names_a_group
from parsing.layout.lines import rule_between

_VALUE = re.compile(r": *\S|\d{5}")


def completed(sheet: Sheet, header: Header, body: Body) -> Header | None:
    """The header with its further lines above the first row. None if it is a banner above the real one."""
    lines, pattern = sheet.lines, body.pattern
    first = next((at for at in range(body.start, body.firm) if lines[at] in body.records), body.start)
    end = header.end
    # A letterhead's fields end at the document's title.
    priced = (at for at in range(first, body.firm) if any(is_amount(p.text) for p in lines[at].phrases))
    above = lines[end : next(priced, first)]
    if not header.named and any(line.size > 1.25 * header.lines[0].size for line in above):
        return None
    for at in range(header.end, first):
        line = lines[at]
        if not line.phrases or line in body.sums or not pattern.labels_figures(line):
            continue
        if pattern.is_headed_by(line) and not header.named and not _close(sheet, header.end - 1, at):
            return None
        if (
            not _close(sheet, end - 1, at)
            or at - header.start >= MAX_LINES
            or names_a_group(line, header.lines)
        ):
            break
        ruled = rule_between(sheet, lines[at - 1], line, *pattern.reach)
        alike = any(same_style(line.phrases[-1], label) for label in header.phrases)
        if header.named and (ruled or not alike or not _stands_under_labels(line, header)):
            break
        end = at + 1
    if end == header.end:
        return header
    whole = Header(header.start, end, [line for line in lines[header.start : end] if line.phrases], False)
    whole.named = header.named or is_named(whole.phrases)
    return whole


def _close(sheet: Sheet, first: int, last: int) -> bool:
    lines = sheet.lines
    return all(
        lines[at + 1].top - lines[at].bottom < 1.05 * lines[at].size
        and abs(lines[at + 1].size - lines[at].size) < 0.2 * lines[at].size
        for at in range(first, last)
    )


def _stands_under_labels(line: Line, header: Header) -> bool:
    return all(
        len(phrase.tokens) < 4
        and not re.search(r"\d", phrase.text)
        and any(overlap(phrase, label) > 0 for label in header.phrases)
        for phrase in line.phrases
    ) and (line.bold or len(line.phrases) > 1)


def header_above(sheet: Sheet, start: int, floor: int, columns: list[Column]) -> Header | None:
    """The lines right above a table's first row whose words stand over its columns, whatever they say."""
    lines, top = sheet.lines, start
    while top > floor and start - top < MAX_LINES:
        line, below = lines[top - 1], lines[top]
        if line.top + line.size * (3.0 if top == start else 1.9) < below.top:
            break
        if line.phrases and not _stands_over(line, columns):
            break
        top -= 1
    found = [line for line in lines[top:start] if line.phrases]
    labelled = sum(any(overlap(c, p) > 0 for line in found for p in line.phrases) for c in columns[1:])
    if not found or 2 * labelled < len(columns) - 1 or not labelled:
        return None
    while len(found[0].phrases) == 1 and found[0].left < columns[0].right:  # a title
        del found[0]
        if not found:
            return None
    header = Header(lines.index(found[0], top), start, found, named=False)
    header.named = is_named(header.phrases)
    return header


def _stands_over(line: Line, columns: list[Column]) -> bool:
    if holds_pairs(line) or vocabulary.PAGE_MARK.search(line.text) or line.size > 1.4 * _size(columns):
        return False
    if any(is_amount(phrase.text) or _VALUE.search(phrase.text) for phrase in line.phrases):
        return False
    reach = 6 * line.size
    return (
        line.left > columns[0].left - reach
        and line.right < columns[-1].right + reach
        and not any(p.left < columns[0].right and p.right > columns[1].left for p in line.phrases)
        and (len(line.phrases) > 1 or could_head(line))
    )


def _size(columns: list[Column]) -> float:
    return columns[0].members[0][1].size
