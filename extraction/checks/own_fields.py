"""Checks the names, numbers and dates of a row that stands for a whole document, which no total bears out."""

import re

from extraction.checks.printed import Printed
from extraction.checks.subject import Subject
from extraction.document.cells import Span
from extraction.records import Cell
from extraction.roles import role_of
from parsing.values.text_search import find_term, words_of

_DOMAIN = re.compile(r"(?:@|\bwww\.)([\w-]{4,60})\.[a-z]{2}", re.IGNORECASE)
_HEAD_LINES = 12


def check_own_fields(subject: Subject) -> None:
    """A value that was chosen by its position alone keeps the row from being proved."""
    printed = subject.printed
    for column in subject.plan.columns:
        cell = subject.column(column.name)[0]
        if column.type == "number" or cell.value is None or cell.start is None or cell.header:
            continue
        if role_of(column.name) == "due_date":
            continue  # Where it has no label, the terms of payment name it.
        if column.type == "date":
            first = next((span for line in printed.lines for span in printed.dates(line)), None)
            subject.inconclusive |= first is None or first[0] != cell.start
        elif role_of(column.name) == "seller":
            _check_seller(subject, cell)
        else:
            subject.inconclusive |= not _is_repeated(printed, cell)


def _check_seller(subject: Subject, cell: Cell) -> None:
    """The buyer's name stands in the head too, but mail and web addresses are mostly the seller's."""
    printed = subject.printed
    domains = {_letters(found[1]) for found in _DOMAIN.finditer(printed.text, printed.start, printed.end)}
    name = _letters(str(cell.value))
    if any(domain in name or name[:6] in domain for domain in domains):
        return
    rival = _named_like(printed, domains)
    subject.inconclusive |= bool(rival) or not _is_repeated(printed, cell)
    if rival and not _is_repeated(printed, cell):
        subject.problem("other_sender", rival, [0], found=printed.excerpt(*rival))


def _named_like(printed: Printed, domains: set[str]) -> Span | None:
    for start, end in (span for line in printed.lines[:_HEAD_LINES] for span in line.cells):
        words = printed.text[start:end]
        if not _DOMAIN.search(words) and _letters(words).startswith(tuple(domains)):
            return start, end
    return None


def _is_repeated(printed: Printed, cell: Cell) -> bool:
    return len(find_term(printed.text, (cell.text or "")[:100], printed.start, printed.end)) > 1


def _letters(text: str) -> str:
    return "".join(words_of(text))
