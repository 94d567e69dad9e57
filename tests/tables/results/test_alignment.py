"""Finding a document's rows again in its next version."""

import random

import pytest

from extraction.records import Record
from tables.results.alignment import align
from tables.results.anchors import Anchors, match_score
from tests.tables.results.tables import printed

LINE, BOOKING = ("text", "number", "number"), ("date", "text", "number")


def aligned(old, new, types=LINE, **options):
    """Rows are separated by commas, and cells by spaces."""
    old, new = ([tuple(row.split()) for row in text.split(", ")] for text in (old, new))
    pairs = align(old, new, types, **options)
    return [pairs.get(index) for index in range(len(old))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Cable 1 10, Dock 1 90", "Fee 1 5, Dock 1 90, Cable 1 10", [2, 1]),
        ("Cable 1 10, Dock 1 90", "Dock 2 180, Cable 3 30", [1, 0]),
        ("Cable 1 10", "Dock 1 90", [None]),
        ("Cable 1 10, Cable 1 12", "Cable 1 12", [None, 0]),
        ("Cable 1 10, Cable 1 12", "Cable 1 12, Cable 1 99", [None, 0]),
        ("Cable 1 10, Cable 1 10", "Cable 1 10, Cable 1 12", [0, 1]),
        ("Cable 1 10, Cable 1 10", "Fee 1 5, Cable 1 10, Cable 1 10", [1, 2]),
        ("Cable 1 10, Cable 1 10", "Cable 1 10", [None, None]),
        ("Cable 1 10, Dock 1 90, Cable 1 10", "Dock 1 90, Cable 1 10", [None, 0, 1]),
        ("Cable 1 10, Plug 1 10", "Cable 1 10, Lamp 1 10", [0, None]),
        ("Cabel 1 10, Dock 1 90", "Cable 1 10, Dock 1 90", [0, 1]),
    ],
)
def test_a_line_is_found_where_nothing_else_could_be_it(old, new, expected):
    assert aligned(old, new) == expected


def test_next_months_booking_is_not_this_months():
    assert aligned("Jan Rent 900", "Feb Rent 900", BOOKING) == [None]
    assert aligned("Jan Rent 900, Feb Rent 900", "Feb Rent 900, Mar Rent 900", BOOKING) == [None, 0]
    assert aligned("Jan Rent 900", "Feb Rent 900", BOOKING, same_document=True) == [0]


def next_version(rng, rows):
    """Each row with the index that it had before, or None."""
    version = []
    for index, (name, quantity, amount) in enumerate(rows):
        chance = rng.random()
        if chance < 0.1:
            version.append((None, (f"new{index}", quantity, f"n{index}")))
        if chance < 0.8:
            version.append((index, (name, quantity, amount)))
        elif chance < 0.9:
            version.append((index, (name, quantity, f"changed{index}")))
    return version


@pytest.mark.parametrize("seed", range(3))
def test_rows_with_names_of_their_own_are_all_found_however_they_move_or_change(seed):
    rng = random.Random(seed)
    for _ in range(100):
        rows = [(f"item{at}", rng.choice("12"), rng.choice("579")) for at in range(rng.randint(1, 30))]
        version = next_version(rng, rows)
        if rng.random() < 0.5:
            rng.shuffle(version)
        truth = {before: now for now, (before, _row) in enumerate(version) if before is not None}
        assert align(rows, [row for _before, row in version], LINE) == truth


@pytest.mark.parametrize("seed", range(3))
def test_among_repeated_names_an_unchanged_row_is_found_and_no_row_gets_another_name(seed):
    rng = random.Random(seed)
    for _ in range(200):
        rows = [(rng.choice("ABC"), "1", str(rng.randrange(12))) for _ in range(rng.randint(1, 25))]
        new = [row for _before, row in next_version(rng, rows)]
        pairs = align(rows, new, LINE)
        assert len(set(pairs.values())) == len(pairs)
        assert all(rows[before][0] == new[now][0] for before, now in pairs.items())
        for index, row in enumerate(rows):
            if rows.count(row) == new.count(row) == 1:
                assert pairs[index] == new.index(row)
        assert align(rows, rows, LINE) == {index: index for index in range(len(rows))}


@pytest.mark.parametrize("seed", range(3))
def test_the_index_of_spans_finds_what_a_search_through_all_records_finds(seed):
    rng, columns = random.Random(seed), ["Item", "Group"]

    def record(line):
        places = {"Item": 20 * line + rng.randrange(3), "Group": 1000 + 20 * (line // 4)}
        spans = {
            name: {"start": at, "end": at + 8} if rng.random() < 0.8 else {} for name, at in places.items()
        }
        cells = {name: printed(rng.choice("ab"), **span) for name, span in spans.items()}
        return Record(cells=cells, start=rng.randrange(10**9))

    for _ in range(100):
        records, old = [record(line) for line in range(12) if rng.random() < 0.7], record(rng.randrange(12))
        scores = {at: score for at, new in enumerate(records) if (score := match_score(old, new, columns))}
        best = [at for at, score in scores.items() if score == max(scores.values())]
        assert Anchors(records, columns).candidates(old) == best
