"""Pairs the rows that a model read in one document with the checked ones, and lists what differs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from extraction.checks.verdict import verdict_of
from extraction.plan import Column
from extraction.records import Cell, Reading, Record
from tables.results.table import EMPTY, Typed, typed

# A value that more rows have says nothing about which is which, and would take quadratic time.
_MOST_ALIKE = 30
# The share of what tells a row apart in which its partner has to agree.
_LEAST_AGREEMENT = 0.25


@dataclass(frozen=True)
class Expected:
    # Reading a row that is set aside is neither right nor wrong.
    state: Literal["checked", "rejected", "aside"]
    # Those that a person has checked, with their corrections.
    cells: Mapping[str, Cell]
    # As the table read it.
    record: Record


@dataclass(frozen=True)
class Difference:
    kind: Literal["wrong", "missed", "extra"]
    # Nothing in the result would have asked a person to look.
    silent: bool
    # The row's cells on either side.
    expected: Mapping[str, Cell]
    found: Mapping[str, Cell]
    # Of a wrong cell.
    column: Column | None = None


@dataclass
class Score:
    """A missed row's cells count as not right."""

    cells: Counter[str] = field(default_factory=Counter)
    right: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    differences: list[Difference] = field(default_factory=list)


def _value(cell: Cell, column: Column) -> Typed:
    value = typed(cell, column)
    return " ".join(value.casefold().split()) or None if isinstance(value, str) else value


def _agree(one: Cell, other: Cell, column: Column) -> bool:
    """Case and spacing do not count, and an amount without a currency equals that with any."""
    return len({one.currency, other.currency} - {None, ""}) < 2 and _value(one, column) == _value(
        other, column
    )


def _marks(columns: Sequence[Column], *versions: Mapping[str, Cell]) -> set[Hashable]:
    """A row's values, and the places that they were read from."""
    marks: set[Hashable] = set()
    for cells in versions:
        for column in columns:
            if (value := _value(cell := cells.get(column.name, EMPTY), column)) is not None:
                marks |= {(column.name, value), cell.start}
    return marks - {None}


def _values(columns: Sequence[Column], cells: Mapping[str, Cell]) -> tuple[Typed, ...]:
    return tuple(_value(cells.get(column.name, EMPTY), column) for column in columns)


def _candidates(
    expected: Sequence[Expected], found: Sequence[Record], columns: Sequence[Column], per_document: bool
) -> Iterator[tuple[int, int]]:
    """Possible pairs, the surest first. A row may come up more than once."""
    by_values = defaultdict(list)
    for at in reversed(range(len(found))):
        by_values[_values(columns, found[at].cells)].append(at)
    for at, row in enumerate(expected):
        if row.state == "checked" and (
            same := by_values[_values(columns, {**row.record.cells, **row.cells})]
        ):
            yield at, same.pop()
    ours = [_marks(columns, row.record.cells, row.cells) for row in expected]
    theirs = defaultdict(list)
    for at, record in enumerate(found):
        for mark in _marks(columns, record.cells):
            theirs[mark].append(at)
    counts, alike = Counter(mark for marks in ours for mark in marks), []
    for at, marks in enumerate(ours):
        weights = {mark: 1 / max(counts[mark], len(theirs[mark])) for mark in marks}
        shared: dict[int, float] = defaultdict(float)
        for mark, weight in weights.items():
            for other in theirs[mark] if len(theirs[mark]) <= _MOST_ALIKE else ():
                shared[other] += weight / sum(weights.values())
        alike += [(-round(share, 6), at, other) for other, share in shared.items()]
    yield from ((at, other) for share, at, other in sorted(alike) if -share >= _LEAST_AGREEMENT)
    if per_document:
        by_part = {record.part: at for at, record in reversed(list(enumerate(found)))}
        parts = enumerate(row.record.part for row in expected)
        yield from ((at, by_part[part]) for at, part in parts if part in by_part)


def pair_rows(
    expected: Sequence[Expected], found: Sequence[Record], columns: Sequence[Column], *, per_document: bool
) -> dict[int, int]:
    """For each expected row that has a partner, that one's index."""
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for at, other in _candidates(expected, found, columns, per_document):
        if at not in pairs and other not in taken:
            pairs[at] = other
            taken.add(other)
    return pairs


def score(
    expected: Sequence[Expected], reading: Reading | None, columns: Sequence[Column], *, per_document: bool
) -> Score:
    """None stands for a document that could not be read."""
    found, result = reading.records if reading else [], Score()
    unflagged = verdict_of(reading).check != "review"
    pairs = pair_rows(expected, found, columns, per_document=per_document)
    for at, row in enumerate(expected):
        if row.state != "checked":
            continue
        checked = [column for column in columns if column.name in row.cells]
        result.rows += 1
        result.cells.update(column.name for column in checked)
        if at not in pairs:
            result.differences.append(Difference("missed", unflagged, row.cells, {}))
            continue
        cells = found[pairs[at]].cells
        for column in checked:
            if _agree(row.cells[column.name], cell := cells.get(column.name, EMPTY), column):
                result.right[column.name] += 1
            else:
                silent = unflagged and not cell.conflicts
                result.differences.append(Difference("wrong", silent, row.cells, cells, column))
    wanted = {other for at, other in pairs.items() if expected[at].state != "rejected"}
    result.differences += [
        Difference("extra", unflagged and record.match == "yes", {}, record.cells)
        for at, record in enumerate(found)
        if at not in wanted
    ]
    return result
