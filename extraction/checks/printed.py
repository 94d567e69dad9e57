"""What a document, or one part of it, prints: its lines, their figures and labels."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from extraction.document.amounts import SUMS, Amount, classify, find_amounts
from extraction.document.cells import Source, Span
from extraction.document.lines import Line, lines_of
from extraction.document.periods import NAMED_DAY
from extraction.document.titles import find_titles, main_title
from extraction.records import Note
from extraction.vocabulary import keys_of, lexicon
from parsing.values.dates import find_dates
from parsing.values.numbers import FoundNumber, as_text, find_numbers
from parsing.values.totals import is_carry, is_total

WORD = re.compile(r"[^\W\d_]{2,}")
_DAY = re.compile(r"(?<![\w.,/])(?:\d\d?/\d\d?|\d\d?\.\d\d?\.)(?![\d/]|[.,]\d)")
_LABEL = re.compile(r"[^\d:|]{2,40}:")
_LONGEST_LINE = 2000
_LONGEST_QUOTE = 80


@dataclass(frozen=True, slots=True)
class Figure:
    """A printed number that is no part of a date."""

    number: FoundNumber
    line: Line
    # The words before it on its line, back to the last amount that has other words.
    label: str
    # The index of its cell in the line.
    cell: int

    @property
    def value(self) -> Decimal:
        return self.number.value

    @property
    def span(self) -> Span:
        return self.number.start, self.number.end

    @property
    def is_money(self) -> bool:
        return not self.number.percent and (self.number.places == 2 or bool(self.number.currency))


class Printed:
    def __init__(self, source: Source, span: Span | None = None) -> None:
        self.source, self.text = source, source.text
        self.start, self.end = span or (0, len(source.text))
        self.all_lines = lines_of(source)
        first, stop = (
            bisect_left(self.all_lines, at, key=lambda line: line.start) for at in (self.start, self.end)
        )
        self.lines = self.all_lines[first:stop]
        self._starts = [line.start for line in self.lines]
        # The starts of the rows in sections that were left out as outdated.
        self.outdated: set[int] = set()
        # By the starts of the lines, and shared with all other readings of the source.
        self.shapes: dict[int, str] = source.cache[Printed]
        self._figures: dict[int, list[Figure]] = source.cache[Printed.figures]
        self._dates: dict[int, list[Span]] = source.cache[Printed.dates]

    def line_at(self, offset: int) -> Line:
        return self.lines[max(0, bisect_right(self._starts, offset) - 1)]

    def lines_in(self, start: int, end: int) -> Sequence[Line]:
        return self.lines[max(0, bisect_right(self._starts, start) - 1) : bisect_left(self._starts, end)]

    def dates(self, line: Line) -> list[Span]:
        """Also those without a year."""
        if line.start not in self._dates:
            end = min(line.end, line.start + _LONGEST_LINE)
            spans = [
                (one.start, one.end) for one in find_dates(self.text, self.source.convention, line.start, end)
            ]
            days = [day.span() for day in _DAY.finditer(self.text, line.start, end)]
            days += [day.span() for day in NAMED_DAY.finditer(self.text, line.start, end)]
            self._dates[line.start] = sorted(spans + [day for day in days if not _overlaps(day, spans)])
        return self._dates[line.start]

    def figures(self, line: Line) -> list[Figure]:
        if line.start not in self._figures:
            self._figures[line.start] = self._find_figures(line)
        return self._figures[line.start]

    def _find_figures(self, line: Line) -> list[Figure]:
        figures: list[Figure] = []
        label, since = "", line.start
        for cell, (start, end) in enumerate(line.cells):
            for number in find_numbers(
                self.text, self.source.convention, start, min(end, start + _LONGEST_LINE)
            ):
                if _overlaps((number.start, number.end), self.dates(line)):
                    continue
                before = self.text[max(since, number.start - 200) : number.start]
                if any(not word.isupper() or len(word) > 3 for word in WORD.findall(before)) or not label:
                    label = " ".join(before.replace("|", " ").split())
                figures.append(Figure(number, line, label, cell))
                since = number.end if figures[-1].is_money else since
        return figures

    def heading_of(self, figure: Figure) -> str:
        """Its label, or else the words over it."""
        if WORD.search(figure.label):
            return figure.label
        if header := figure.line.header_of(figure.cell):
            return header
        above = self.source.neighbour(figure.number.start, -1)
        return self.text[slice(*above)] if above else ""

    @cached_property
    def block_labels(self) -> set[str]:
        """The labels of repeated blocks. There, "Amount:" opens a record's value and no total."""
        labels = [label_of(line) for line in self.lines]
        pairs = Counter(pair for pair in pairwise(labels) if all(pair))
        opening = {pair for pair, count in pairs.items() if count > 1}
        opening = {pair for pair in opening if classify(pair[0])[0] in (None, "ignored")}
        return {label for pair in opening for label in pair}

    @cached_property
    def pending(self) -> set[int]:
        """The starts of the rows under a title such as "Pending", which are not booked yet."""
        starts, is_pending = set(), False
        for line, following in pairwise(self.lines):
            if line.header is None and following.header is not None:
                words = keys_of(line.text[:200])
                is_pending = len(words) <= 4 and "pending" in lexicon("statements").found(words)
            if is_pending and following.header is not None:
                starts.add(following.start)
        return starts

    def is_sum(self, line: Line) -> bool:
        """Whether the line says that it is a total, a tax, a balance or a carry-over, and nothing else."""
        if line.kind in ("total", "carry"):
            return True
        if label_of(line) in self.block_labels:
            return False
        labels = [figure.label for figure in self.figures(line) if figure.is_money][:1]
        for label in labels or [figure.label for figure in self.figures(line)][:1]:
            kind, _, other = classify(label)
            if is_total(label) or is_carry(label) or (kind in (*SUMS, "vat", "included") and not other):
                return True
            # A "spring balance" in a table's row is an article.
            is_named = balance_kind(label) == "balance" and line.kind == "data" and other
            return balance_kind(label) is not None and len(WORD.findall(label)) <= 6 and not is_named
        return False

    def amounts(self, outside: Sequence[Span]) -> list[Amount]:
        """The labelled amounts outside the given stretches."""
        return find_amounts(self.source, outside, (self.start, self.end))

    @cached_property
    def is_credit_note(self) -> bool:
        title = main_title(find_titles(self.source), has_invoice_number=False)
        return title is not None and title.kind == "credit_note"

    @cached_property
    def counts_credit(self) -> bool:
        """Whether it is an account's statement, as against a card's or a bill."""
        said = lexicon("statements").found(keys_of(self.text[self.start : self.end][:8000]))
        has_debits = re.search(r"\d ?DR\b", self.text[self.start : self.end])
        return bool(has_debits) or ("statement" in said and "card" not in said)

    def note(self, code: str, place: Span, **params: str | int | Decimal) -> Note:
        texts = {name: as_text(one) if isinstance(one, Decimal) else str(one) for name, one in params.items()}
        doc = self.source.doc
        number = doc.page_at(place[0])
        page = number if number > 1 or len(doc.pages) > 1 else None
        return Note(code=code, params=texts, start=place[0], end=place[1], page=page)

    def excerpt(self, start: int, end: int) -> str:
        words = " ".join(self.text[start : min(end, start + 400)].replace("|", " ").split())
        return words if len(words) <= _LONGEST_QUOTE else words[:_LONGEST_QUOTE] + "…"


def balance_kind(label: str) -> str | None:
    """Whether a label names the "opening" or "closing" balance, or just a "balance"."""
    kinds = lexicon("balances").found(keys_of(label))
    named = (kind for kind in ("opening", "closing", "balance") if kind in kinds)
    return None if "other" in kinds else next(named, None)


def label_of(line: Line) -> str:
    """The label of a line such as "Amount: 12.00", or ""."""
    label = _LABEL.match(line.text) if len(line.cells) <= 2 else None
    return " ".join(keys_of(label[0])) if label else ""


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
