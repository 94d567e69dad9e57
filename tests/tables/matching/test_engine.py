"""Any two tables, and what holds for every kind of match."""

from decimal import Decimal
from random import Random

import pytest

from benchmarks.quarters.orders import order_lines
from benchmarks.quarters.payments import payments
from benchmarks.quarters.scores import score
from benchmarks.quarters.unseen import deliveries, purchases, sales
from tables.matching.engine.items import Decision, Item, total
from tables.matching.engine.matcher import account_for, match
from tests.tables.matching.engine_items import words


def test_any_two_tables_match_by_chosen_columns():
    def rows(side, *pairs):
        return [Item(f"{side}{i}", keys=(key,), values=(Decimal(v),)) for i, (key, v) in enumerate(pairs)]

    left = rows("l", ("007", 5), ("7", 5), ("X-1", 3), ("Hallenkran Ost", 1), (None, 1))
    right = rows("r", (Decimal(7), 10), ("x1", 4), ("Hallenkran Ost alt", 1), (None, 1))
    outcome = match("columns", left, right)
    assert [group.status for group in outcome.groups] == ["matched", "differs", "suggested"]
    assert (len(outcome.left_only), len(outcome.right_only)) == (1, 1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("kind", "generate"),
    [
        *(("payments", each) for each in (payments, purchases, sales)),
        *(("order-lines", each) for each in (order_lines, deliveries)),
    ],
)
def test_generated_quarters_are_matched_rightly_and_accounted_for(kind, generate, seed):
    quarter, random = generate(seed, 300), Random(seed)
    result = score(quarter, match(kind, quarter.left, quarter.right))
    assert not result.wrong
    assert result.found.total() >= 0.98 * result.pairs.total()
    assert result.firm.total() >= 0.85 * result.found.total()

    split = [
        Decision(frozenset(one), frozenset(other), False)
        for one, other, *_ in random.sample(quarter.truth, 40)
    ]
    joined = [
        Decision(frozenset([one.key]), frozenset([other.key]), True)
        for one, other in zip(random.sample(quarter.left, 20), random.sample(quarter.right, 20), strict=True)
    ]
    outcome = match(kind, quarter.left, quarter.right, decisions=split + joined)
    grouped = [item.key for group in outcome.groups for item in group.left + group.right]
    keys = grouped + [item.key for item in outcome.left_only + outcome.right_only]
    assert sorted(keys) == sorted(item.key for item in quarter.left + quarter.right)
    for group in outcome.groups:
        assert words(group)
        assert len({item.currency for item in group.left + group.right}) == 1
        left, right = ({item.key for item in side} for side in (group.left, group.right))
        if group.status != "suggested" and not group.decision:
            assert any(left <= one and right <= other for one, other, *_ in quarter.truth)
        assert (
            group.status == "suggested"
            or group.decision
            or not any(left & each.left and right & each.right for each in split)
        )
    sums = account_for(outcome)
    for side, items in (("left", quarter.left), ("right", quarter.right)):
        euros = total([item for item in items if item.currency == "EUR"])
        assert sum(amount for place, amount in sums.items() if place[:2] == ("EUR", side)) == euros
