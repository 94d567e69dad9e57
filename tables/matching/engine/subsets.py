"""Finds the few amounts that add up to a given one."""

from dataclasses import dataclass
from decimal import Decimal
from math import comb, gcd

from tables.matching.engine.items import ZERO, Item

# Of the candidates, so many are tried, in all 4,096 combinations.
MOST = 12
# A sum is trusted only if it would come about by chance less often than this.
_CHANCE = 1 / 2000


@dataclass(frozen=True)
class Subset:
    items: list[Item]
    # No other combination gives the sum.
    alone: bool
    # And it is unlikely to be chance.
    firm: bool


def _sums(cents: list[int]) -> list[int]:
    """The sum at index i is of the amounts whose bits are set in i."""
    sums = [0]
    for amount in cents:
        sums += [known + amount for known in sums]
    return sums


def adding_up(candidates: list[Item], wanted: Decimal, *, out_of: Decimal = ZERO) -> Subset | None:
    """The smallest combination. The likeliest candidates come first. `wanted` may be a gap in `out_of`."""
    items = [item for item in candidates if item.amount][:MOST]
    cents, target = [round((item.amount or 0) * 100) for item in items], round(wanted * 100)
    half = len(items) // 2
    lower: dict[int, list[int]] = {}
    for bits, amount in enumerate(_sums(cents[:half])):
        lower.setdefault(amount, []).append(bits)
    found = [
        bits | upper << half
        for upper, amount in enumerate(_sums(cents[half:]))
        for bits in lower.get(target - amount, ())
    ]
    if not (found and target):
        return None
    best = min(found, key=lambda bits: (bits.bit_count(), bits))
    chosen = [index for index in range(len(items)) if best >> index & 1]
    # Round amounts meet far more often than odd ones.
    step = gcd(10_000, *(cents[index] for index in chosen))
    tried = sum(comb(len(items), size + 1) for size in range(len(chosen)))
    chance = (
        tried * step / max(abs(target), abs(round(out_of * 100)), *(abs(cents[index]) for index in chosen))
    )
    alone = len(found) == 1 and len(candidates) <= MOST
    return Subset([items[index] for index in chosen], alone, alone and chance < _CHANCE)
