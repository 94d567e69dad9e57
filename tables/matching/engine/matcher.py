"""Runs a match, and accounts for the sums of both sides."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from tables.matching.engine.any_columns import match_columns
from tables.matching.engine.items import Decision, Item, Kind, Limits, Outcome, total
from tables.matching.engine.order_lines import match_order_lines
from tables.matching.engine.payments import match_payments
from tables.matching.engine.pool import Pool

_MATCHERS = {"payments": match_payments, "order-lines": match_order_lines, "columns": match_columns}


def match(
    kind: Kind,
    left: Sequence[Item],
    right: Sequence[Item],
    limits: Limits | None = None,
    decisions: Sequence[Decision] = (),
) -> Outcome:
    """Keys are unique within a side, which also holds each copy's original. Decisions come oldest first."""
    pool = Pool(left, right, decisions)
    _MATCHERS[kind](pool, limits or Limits())
    return pool.outcome()


def account_for(outcome: Outcome) -> dict[tuple[str, str, str], Decimal]:
    """By currency, side ("left" or "right") and status or "unmatched". A side's add up to its whole sum."""
    sums: dict[tuple[str, str, str], Decimal] = defaultdict(Decimal)
    places = [(group.status, group.left, group.right) for group in outcome.groups]
    for status, left, right in [*places, ("unmatched", outcome.left_only, outcome.right_only)]:
        for side, items in (("left", left), ("right", right)):
            for item in items:
                sums[item.currency, side, status] += total([item])
    return dict(sums)
