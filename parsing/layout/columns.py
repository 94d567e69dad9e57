"""Finds a table's columns from where its phrases stand, and puts a line's words into them."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from parsing.layout import vocabulary
from parsing.layout.figures import is_amount, is_blank, is_figure, is_sign
from parsing.layout.geometry import Line, Phrase, Span, Token, overlap


@dataclass(slots=True, eq=False)
class Column:
    left: float
    right: float
    members: list[tuple[Line, Phrase]] = field(default_factory=list)  # from the lines that are records
    label: list[Phrase] = field(default_factory=list)
    figures: int = 0
    signs: int = 0

    def add(self, line: Line, phrase: Phrase) -> None:
        self.members.append((line, phrase))
        self.figures += is_figure(phrase.text)
        self.signs += is_sign(phrase.text) or is_blank(phrase.text) or phrase.text == "+"
        self.cover(phrase)

    def cover(self, span: Span) -> None:
        self.left, self.right = min(self.left, span.left), max(self.right, span.right)

    def absorb(self, other: "Column") -> None:
        self.cover(other)
        self.members += other.members
        self.label += other.label
        self.figures += other.figures
        self.signs += other.signs

    @property
    def title(self) -> str:
        return " ".join(phrase.text for phrase in self.label)

    @property
    def texts(self) -> list[str]:
        return [phrase.text for _, phrase in self.members]

    @property
    def holds_signs(self) -> bool:
        return 0 < self.signs == len(self.members)

    @property
    def holds_figures(self) -> bool:
        return 5 * self.figures >= 3 * (len(self.members) - self.signs) > 0

    @property
    def holds_amounts(self) -> bool:
        return self.holds_figures and any(is_amount(phrase.text) for _, phrase in self.members)


def tight_cuts(header: list[Line], records: list[Line]) -> list[float]:
    """Where columns stand no more than a space apart, which shows only by the header's edges."""
    cuts = []
    for line in header:
        inner = {id(token) for phrase in line.phrases for token in phrase.tokens[1:]}
        for before, after in pairwise(token for phrase in line.phrases for token in phrase.tokens):
            within = id(after) in inner
            if within and not (vocabulary.names_column(before.text) and vocabulary.names_column(after.text)):
                continue
            for x, opens in ((after.left - 0.9, True), (before.right + 0.9, False)):
                pairs = [_pair_at(record, x) for record in records]
                if None in pairs or (within and any(pair and not _under(pair[0], before) for pair in pairs)):
                    continue
                parted = [
                    pair
                    for pair in pairs
                    if pair
                    and _parts_there(*pair, x, opens=opens, within=within)
                    and not _groups_thousands(*pair, before)
                ]
                # In a single row, a number within the text may end with its label by chance.
                is_chance = len(parted) == 1 and not opens and after.left - x > 4 * line.size
                if parted and not is_chance and 5 * len(parted) >= 4 * sum(map(bool, pairs)):
                    cuts.append(x)
                    break
    return sorted(cuts)


def _groups_thousands(before: Token, after: Token, label: Token) -> bool:
    """As in "7 451,50", unless the 7 stands under the label of the column before."""
    return before.text.isdigit() and is_amount(f"{before.text} {after.text}") and overlap(before, label) <= 0


def _under(token: Token, label: Token) -> bool:
    return overlap(token, label) > 0 and not is_amount(token.text)


def _pair_at(line: Line, x: float) -> tuple[Token, Token] | tuple[()] | None:
    """The words on either side of `x`: nothing if one side is empty, None if a word lies across it."""
    at = bisect_left(line.tokens, x, key=lambda token: token.left)
    if at and line.tokens[at - 1].right > x + 0.5:
        return None
    return (line.tokens[at - 1], line.tokens[at]) if 0 < at < len(line.tokens) else ()


def _parts_there(before: Token, after: Token, x: float, *, opens: bool, within: bool) -> bool:
    if is_sign(after.text) and is_figure(before.text) and not opens:
        return False
    if opens:
        return after.left - x < 2 and (not within or is_figure(before.text))
    return x - before.right < 2 and is_figure(before.text)


def cut_phrases(line: Line, cuts: list[float]) -> list[Phrase]:
    phrases = []
    for phrase in line.phrases:
        tokens = phrase.tokens
        starts = [
            at
            for at in range(1, len(tokens))
            if bisect_left(cuts, tokens[at - 1].right - 0.5) < bisect_left(cuts, tokens[at].left)
        ]
        phrases += (
            [Phrase(tokens[a:b]) for a, b in pairwise([0, *starts, len(tokens)])] if starts else [phrase]
        )
    return phrases


def find_columns(records: list[Line], others: list[Line], cuts: list[float]) -> list[Column]:
    """Narrow phrases go first, so that one which runs across two columns is seen to do so."""
    columns: list[Column] = []
    bridges: list[tuple[Line, Phrase]] = []
    # A label with one figure, among rows of many, says little about where the columns are.
    many = max(len(line.phrases) for line in records) > 3
    short = {line for line in records if many and len(line.phrases) == 2 and is_figure(line.phrases[1].text)}
    for line, whole in _narrow_first(records, cuts):
        touched = _touched(whole, columns)
        if line in short and not is_figure(whole.text) and any(column.holds_figures for column in touched):
            continue
        for phrase in _parted(whole, columns):
            touched = _touched(phrase, columns)
            if len(touched) > 1:
                # Text that ends its line has the columns beyond it to itself, and says nothing about them.
                if (
                    phrase.right < line.right
                    or is_figure(phrase.text)
                    or not any(c.holds_figures for c in touched)
                ):
                    bridges.append((line, phrase))
            elif touched:
                touched[0].add(line, phrase)
            else:
                _insert(Column(phrase.left, phrase.right), columns).add(line, phrase)
    _join_bridged(columns, bridges)
    for _, phrase in _narrow_first(others, cuts):
        touched = _touched(phrase, columns)
        if not touched:
            _insert(Column(phrase.left, phrase.right), columns)
        elif len(touched) == 1 and not touched[0].members:
            touched[0].cover(phrase)
    return columns


def place(line: Line, columns: list[Column], cuts: list[float], *, record: bool) -> list[list[Token]]:
    cells: list[list[Token]] = [[] for _ in columns]
    for whole in cut_phrases(line, cuts) if record else line.phrases:
        for phrase in _parted(whole, columns) if record else _parted_before_text(whole, columns):
            touched = _touched(phrase, columns)
            if len(touched) > 1 and not is_figure(phrase.text):
                column = next((c for c in touched if not c.holds_figures), touched[0])
            else:
                column = max(touched or columns, key=lambda column: overlap(column, phrase))
            cells[columns.index(column)] += phrase.tokens
    return cells


def place_sum(line: Line, columns: list[Column]) -> list[list[Token]]:
    """A total keeps to the columns only loosely. Its amount gets a cell of its own, right of its label."""
    cells: list[list[Token]] = [[] for _ in columns]
    free = len(columns)
    figure_follows = False
    for phrase in reversed(line.phrases):
        touched = _touched(phrase, columns[:free])
        figure = is_figure(phrase.text)
        if is_sign(phrase.text) and (figure_follows or free == len(columns)):
            cells[min(free, len(columns) - 1)][:0] = phrase.tokens
            continue
        if figure:
            candidates = [
                column
                for column in columns[:free]
                if (column.holds_figures and overlap(column, phrase) > -3 * phrase.size)
                or (column.label and not column.members and overlap(column, phrase) > 0)
            ]
            column = max(candidates or columns[: max(free, 1)], key=lambda column: overlap(column, phrase))
        else:
            column = touched[0] if touched else max(columns[: max(free, 1)], key=lambda c: overlap(c, phrase))
        at = columns.index(column)
        cells[at][:0] = phrase.tokens
        free, figure_follows = (at if figure else at + 1), figure
    return cells


def _narrow_first(lines: Iterable[Line], cuts: list[float]) -> list[tuple[Line, Phrase]]:
    phrases = [(line, phrase) for line in lines for phrase in cut_phrases(line, cuts)]
    return sorted(phrases, key=lambda pair: pair[1].right - pair[1].left)


def _touched(phrase: Phrase, columns: list[Column]) -> list[Column]:
    left, right = phrase.left, phrase.right
    return [column for column in columns if column.left < right and column.right > left]


def _insert(column: Column, columns: list[Column]) -> Column:
    columns.insert(bisect_left(columns, column.left, key=lambda other: other.left), column)
    return column


def _parted(phrase: Phrase, columns: list[Column]) -> list[Phrase]:
    """Parts a phrase where a wide cell has come as close to its neighbour as a space."""
    touched = _touched(phrase, columns) if len(phrase.tokens) > 1 else []
    for before, after in pairwise(touched):
        for at, token in enumerate(phrase.tokens[1:], 1):
            head, tail = Phrase(phrase.tokens[:at]), Phrase(phrase.tokens[at:])
            if head.right > after.left + 1 or token.left < before.right - 1 or is_figure(phrase.text):
                continue
            ends_there = any(
                abs(other.right - after.right) < 1 and is_figure(Phrase(tail.tokens[:count]).text)
                for count, other in enumerate(tail.tokens[:3], 1)
            )
            if (
                abs(token.left - after.left) < 1
                or ends_there
                or (after.holds_figures and is_figure(tail.text))
            ):
                return [head, *_parted(tail, columns)]
    return [phrase]


def _parted_before_text(phrase: Phrase, columns: list[Column]) -> list[Phrase]:
    for column in _touched(phrase, columns)[1:]:
        for at, token in enumerate(phrase.tokens):
            if at and abs(token.left - column.left) < 0.5 and not column.holds_figures:
                return [Phrase(phrase.tokens[:at]), Phrase(phrase.tokens[at:])]
    return [phrase]


def _join_bridged(columns: list[Column], bridges: list[tuple[Line, Phrase]]) -> None:
    """Two columns are one if about as many lines run across their gutter as keep it."""
    for at in range(len(columns) - 1, 0, -1):
        before, after = columns[at - 1], columns[at]
        across = sum(overlap(before, phrase) > 0 and overlap(after, phrase) > 0 for _, phrase in bridges)
        if not across:
            continue
        keeping = len({line for line, _ in before.members} & {line for line, _ in after.members})
        if not keeping or (across >= keeping and not (after.holds_figures and keeping > 1)):
            before.absorb(columns.pop(at))
    for line, phrase in bridges:
        if len(touched := _touched(phrase, columns)) == 1:
            touched[0].add(line, phrase)
