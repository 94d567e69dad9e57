"""Compares a match with the right answer."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product

from benchmarks.quarters.quarter import Quarter
from tables.matching.engine.items import Group, Outcome


@dataclass
class Score:
    # True pairs of a left and a right row, by case.
    pairs: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    firm: Counter[str] = field(default_factory=Counter)
    # Firm groups with a pair that is not true, and those said to agree that do not.
    wrong: list[Group] = field(default_factory=list)
    false_alarms: int = 0

    def __str__(self) -> str:
        return (
            f"{len(self.wrong)} wrong firm matches; {self.false_alarms} false alarms; "
            f"{self.found.total() / self.pairs.total():.2%} of true pairs found, "
            f"{self.firm.total() / self.found.total():.2%} of them firm"
        )


def score(quarter: Quarter, outcome: Outcome) -> Score:
    result, cases = Score(), {}
    for left, right, case, agrees in quarter.truth:
        result.pairs[case] += len(left) * len(right)
        cases |= dict.fromkeys(product(left, right), (case, agrees))
    for group in outcome.groups:
        pairs = [cases.get((one.key, other.key)) for one, other in product(group.left, group.right)]
        true = [pair for pair in pairs if pair]
        result.found.update(case for case, _agrees in true)
        if group.status != "suggested":
            result.firm.update(case for case, _agrees in true)
            agrees = all(agrees for _case, agrees in true)
            if len(true) < len(pairs) or (group.status == "matched" and not agrees):
                result.wrong.append(group)
            result.false_alarms += group.status == "differs" and agrees
    return result
