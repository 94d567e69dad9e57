"""Tells tables from what only lines up like one: addresses, signatures, lists and labelled values."""

import re
from collections import Counter

from parsing.layout import vocabulary
from parsing.layout.extent import Body
from parsing.layout.figures import is_amount
from parsing.layout.geometry import Phrase, Sheet
from parsing.layout.headers import LIST_MARK, Header
from parsing.layout.lines import rule_between
from parsing.layout.parts import Part


def is_label_table(part: Part) -> bool:
    """A row of labels over a row of values, such as an invoice's number and date."""
    rows = part.data_rows
    return (
        part.whole.last_row in rows
        and part.whole.parts == 1
        and len(rows) == 1
        and not any(map(is_amount, rows[0].texts))
    )


def is_table(part: Part, sheet: Sheet, header: Header | None, body: Body, *, text_only: bool) -> bool:
    rows = [row.texts for row in part.data_rows]
    filled = [column for column in part.columns if column.members]
    if not sheet.printed and not _is_typed_table(part, rows):
        return False
    if header is None:
        return _is_bare_table(part, rows)
    if not body.records:
        return True
    labelled = [column for column in filled if column.label]
    priced = header.named and any(column.holds_amounts for column in labelled)
    if len(labelled) < 2 - priced or 2 * len(labelled) < len(filled) or _is_list_of_fields(part):
        return False
    if 3 * sum(bool(column.label) and not column.members for column in part.columns) > 2 * len(part.columns):
        return False
    if len({column.title for column in labelled}) == 1 < len(labelled):
        return False  # the same form side by side, as for two signatures
    first = next(line for line in sheet.lines[body.start :] if line.phrases)
    left, right = body.pattern.reach
    underlined = rule_between(sheet, header.lines[-1], first, left, right)
    marked = underlined or (all(line.bold for line in header.lines) and not first.bold)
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


def _is_typed_table(part: Part, rows: list[list[str]]) -> bool:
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


def _is_list_of_fields(part: Part) -> bool:
    """Labels run down a column, with their values beside them."""
    if any(column.holds_amounts for column in part.columns) and len(part.columns) > 2:
        return False
    for column in part.columns[:-1]:
        texts = [phrase.text for _, phrase in column.members]
        labels = {text for text in texts if text.endswith(":") or vocabulary.is_field_label(text)}
        if labels and 2 * len(labels) >= len(texts):
            return True
    return False


def _is_bare_table(part: Part, rows: list[list[str]]) -> bool:
    if not any(column.holds_amounts for column in part.columns[1:]) or _is_list_of_fields(part):
        return False
    labels = [cells[part.roles.text] for cells in rows]
    if 2 * sum(map(vocabulary.mentions_total, labels)) >= len(rows):
        return False
    figures = sum(column.holds_figures for column in part.columns)
    summed = any(row.kind == "total" for row in part.rows)
    return len(rows) >= 3 - (figures > 2) - summed


def _is_text_table(part: Part, header: Header, rows: list[list[str]], *, grid: bool, marked: bool) -> bool:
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
