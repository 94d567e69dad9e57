"""Tells tables from what only lines up like one: addresses, signatures, lists and labelled values."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median_low

from parsing.layout import vocabulary
from parsing.layout.cards import are_fields, is_mixed, shape_of
from parsing.layout.columns import Column
from parsing.layout.extent import Body
from parsing.layout.figures import digits_of, is_amount, is_value
from parsing.layout.geometry import Line, Phrase, Sheet
from parsing.layout.headers import LIST_MARK, Header
from parsing.layout.lines import rule_between
from parsing.layout.parts import TablePart
from parsing.values import totals


def is_label_table(part: TablePart) -> bool:
    """A row of labels over a row of values, such as an invoice's number and date."""
    rows = part.data_rows
    return (
        part.whole.last_row in rows
        and part.whole.parts == 1
        and len(rows) == 1
        and not any(map(is_amount, rows[0].texts))
    )


def is_table(part: TablePart, sheet: Sheet, header: Header | None, body: Body, *, text_only: bool) -> bool:
    rows = [row.texts for row in part.data_rows]
    filled = [column for column in part.columns if column.members]
    if not sheet.printed and not _is_typed_table(part, rows):
        return False
    if header is None:
        if sum(map(_is_axis, filled)) > (0 if len(rows) > 3 and not part.sure else 1):
            return False
        return _is_bare_table(part, rows) or _is_regular_list(part, sheet, rows, marked=False)
    if not body.records:
        return True
    labelled = [column for column in filled if column.label]
    priced = header.named and any(column.holds_amounts for column in labelled)
    if len(labelled) < 2 - priced or 2 * len(labelled) < len(filled) or are_fields(part.columns):
        return False
    if 3 * sum(bool(column.label) and not column.members for column in part.columns) > 2 * len(part.columns):
        return False
    if len({column.title for column in labelled}) == 1 < len(labelled):
        return False  # the same form side by side, as for two signatures
    first = next(line for line in sheet.lines[body.start :] if line.phrases)
    left, right = body.pattern.reach
    underlined = rule_between(sheet, header.lines[-1], first, left, right)
    marked = underlined or (all(line.bold for line in header.lines) and not first.bold)
    if _is_regular_list(part, sheet, rows, marked=marked) and _has_labels(
        part, marked=marked or header.named
    ):
        return True
    if text_only:
        walls = [
            rule for rule in sheet.down if left < rule.left < right and rule.top < first.middle < rule.bottom
        ]
        return _is_text_table(part, header, rows, grid=underlined and bool(walls), marked=marked)
    amounts = any(column.holds_amounts for column in filled[1:])
    if header.named:
        return amounts or len(rows) > 1 or (bool(rows) and first in body.records)
    figures = sum(column.holds_figures for column in filled[1:])
    complete = len(labelled) >= len(filled) - 1 and len(labelled) >= len(part.columns) - 2
    titles = [column.title for column in labelled]
    if (
        not rows
        or any(title.endswith(":") for title in titles)
        or (sum(bool(re.search(r"[^\W\d] \d", t)) for t in titles) > 0.3 * len(titles) and not marked)
    ):
        return False
    if sum(row.kind == "section" for row in part.rows) > len(rows):
        return False
    if not complete or not figures or (LIST_MARK.fullmatch(part.columns[0].title) and not marked):
        return False
    if marked:
        return len(rows) > 1 or (amounts and len(filled) > 2)
    return (
        len(rows) >= (2 if amounts and len(filled) > 2 else 3)
        and (amounts or len(filled) > 2)
        and (first in body.records or len(labelled) > 3)
    )


def _is_regular_list(part: TablePart, sheet: Sheet, rows: list[list[str]], *, marked: bool) -> bool:
    """Whatever its words: rows that fill the same flush columns, each with one kind of value."""
    full = [column for column in part.columns if len(column.members) >= 0.7 * len(rows)]
    if len(rows) < 3 or len(full) < 2 or are_fields(part.columns):
        return False
    if not all(_is_flush(column) for column in full) or _are_addresses(full):
        return False
    if 2 * sum(map(_is_running_text, full)) >= len(full):
        return False
    if sum(row.kind == "section" for row in part.rows) > len(rows):
        return False
    telling = [
        column for column in full if not all(map(LIST_MARK.fullmatch, column.texts)) or column.holds_figures
    ]
    mixed = sum(is_mixed(column.texts) for column in full[1:])
    valued = any(shape_of(column.texts[0]) != "words" and not is_mixed(column.texts) for column in telling)
    lines = {line for column in full for line, _ in column.members}
    if all(line.furniture for line in lines) or (not marked and 2 * mixed >= len(full) - 1):
        return False
    if len(telling) > 2:
        return marked or valued or len(rows) > 3
    counted = not full[0].holds_figures and full[-1].holds_figures and len(rows) > 3
    return len(telling) == 2 and sheet.printed and (counted or (marked and not is_mixed(full[0].texts)))


def _has_labels(part: TablePart, *, marked: bool) -> bool:
    """Whether the header is more than the first row."""
    filled = [column for column in part.columns if column.members]
    if sum(not column.label for column in filled[1:]) > len(filled) // 4:
        return False
    return marked or any(
        shape_of(column.title) not in map(shape_of, column.texts) for column in filled if column.label
    )


def _is_flush(column: Column) -> bool:
    phrases = [phrase for _, phrase in column.members]
    reach = 0.3 * phrases[0].size
    for edges in (
        [p.left for p in phrases],
        [p.right for p in phrases],
        [(p.left + p.right) / 2 for p in phrases],
    ):
        usual = median_low(edges)
        if sum(abs(edge - usual) < reach for edge in edges) >= 0.7 * len(edges):
            return True
    # Figures may be aligned at the comma, and labels be indented.
    return column.holds_figures or len({round(phrase.left) for phrase in phrases}) <= min(
        3, len(phrases) // 2
    )


def _is_axis(column: Column) -> bool:
    """The scale of a chart falls in equal steps."""
    values = [
        digits_of(phrase.text) for _, phrase in sorted(column.members, key=lambda member: member[0].top)
    ]
    steps = Counter(a - b for a, b in pairwise(values))
    return any(step > 0 and count >= max(3, 0.5 * len(values)) for step, count in steps.items())


def _is_running_text(column: Column) -> bool:
    return 2 * sum(len(phrase.tokens) > 5 for _, phrase in column.members) > len(column.members)


def _are_addresses(columns: list[Column]) -> bool:
    """A list of addresses has a town in every row."""
    return any(
        sum(bool(vocabulary.POSTCODE.search(text)) for text in column.texts) == 1
        for column in columns
        if len(column.members) < 8 and not column.holds_figures
    )


def is_contents(lines: list[Line]) -> bool:
    """Titles with the numbers of their pages."""
    titled = [line.phrases for line in lines if 1 < len(line.phrases) < 4]
    pages = [
        int(end)
        for *_, title, last in titled
        if (end := last.text).isdecimal() and len(end) < 4 and not is_value(title.text)
    ]
    return len(pages) >= max(3, 0.7 * len(lines)) and pages == sorted(pages)


def _is_typed_table(part: TablePart, rows: list[list[str]]) -> bool:
    """Typed columns line up to the character. Lines that merely have gaps are better left as they are."""
    for column in part.columns:
        phrases = [phrase for _, phrase in column.members] + (
            column.label[-1:] if len(column.members) == 1 else []
        )
        edges = Counter(
            edge for p in phrases for edge in {("left", p.left), ("right", p.right), ("comma", _comma(p))}
        )
        if (phrases and max(edges.values()) < 0.8 * len(phrases)) or (column.members and len(phrases) < 2):
            return False
    merged = any(
        is_amount(line[-1].text) for row in part.data_rows for line in row.cells[part.roles.text][1:]
    )
    return part.sure and bool(rows) and not merged


def _comma(phrase: Phrase) -> float:
    at = max(phrase.text.rfind(","), phrase.text.rfind("."))
    return phrase.left + (phrase.right - phrase.left) * (at if at >= 0 else len(phrase.text)) / len(
        phrase.text
    )


def _is_bare_table(part: TablePart, rows: list[list[str]]) -> bool:
    if not any(column.holds_amounts for column in part.columns[1:]) or are_fields(part.columns):
        return False
    labels = [cells[part.roles.text] for cells in rows]
    if 2 * sum(map(totals.mentions_total, labels)) >= len(rows):
        return False
    figures = sum(column.holds_figures for column in part.columns)
    summed = any(row.kind == "total" for row in part.rows)
    return len(rows) >= 3 - (figures > 2) - summed


def _is_text_table(
    part: TablePart, header: Header, rows: list[list[str]], *, grid: bool, marked: bool
) -> bool:
    titles = [column.title for column in part.columns if column.label]
    if not rows or any(
        line.furniture for line in header.lines[:1] if not grid and len(rows) > 1 and not header.named
    ):
        return False
    if grid and len(rows) > 1:
        return marked and (header.named or len(titles) > 2 or header.lines[0].bold)
    named = sum(map(vocabulary.names_column, titles))
    if len(rows) == 1:
        lines = max(len(cell) for cell in part.data_rows[0].cells)
        valued = any(letter.isdigit() for cell in rows[0] for letter in cell)
        return (
            header.named
            and 3 * named >= 2 * len(titles)
            and valued
            and lines <= (3 if len(titles) > 2 else 1)
        )
    full = sum(sum(map(bool, cells)) >= len(titles) - 1 for cells in rows) >= 0.8 * len(rows)
    return len(titles) > 2 and full and (header.named or (marked and len(rows) > 2 and len(titles) > 3))
