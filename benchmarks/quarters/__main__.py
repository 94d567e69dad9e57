"""Wrong firm matches, pairs found and speed on generated quarters.

    python -m benchmarks.quarters [--seed 1] [--rows 50000] [--details] [--only NAME]...

Report a seed that was not used to change the matching.
"""

import argparse
import gc
import time
from collections.abc import Callable

from benchmarks.quarters.orders import order_lines
from benchmarks.quarters.payments import payments
from benchmarks.quarters.quarter import Quarter
from benchmarks.quarters.scores import score
from benchmarks.quarters.unseen import deliveries, purchases, sales
from tables.matching.engine.items import Kind
from tables.matching.engine.matcher import match

_GENERATORS: dict[str, tuple[Kind, Callable[[int, int], Quarter]]] = {
    "payments": ("payments", payments),
    "order-lines": ("order-lines", order_lines),
    "purchases": ("payments", purchases),
    "sales": ("payments", sales),
    "deliveries": ("order-lines", deliveries),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=50_000, help="On each side, at least.")
    parser.add_argument("--details", action="store_true", help="Show each case, and the wrong matches.")
    parser.add_argument("--only", action="append", choices=_GENERATORS, help="Run this generator.")
    given = parser.parse_args()
    gc.set_threshold(20_000)  # As in `config.settings`.
    for name in given.only or _GENERATORS:
        kind, generate = _GENERATORS[name]
        quarter = generate(given.seed, given.rows)
        began = time.process_time()
        outcome = match(kind, quarter.left, quarter.right)
        seconds, result = time.process_time() - began, score(quarter, outcome)
        print(f"{name}: {len(quarter.left)} and {len(quarter.right)} rows in {seconds:.1f} CPU s; {result}")
        for case, count in result.pairs.most_common() if given.details else ():
            print(f"  {case}: {count} pairs, {result.found[case]} found, {result.firm[case]} firm")
        for group in result.wrong[:10] if given.details else ():
            print(f"  {group.status}: {[reason.code for reason in group.reasons]}")
            for item in (group.left + group.right)[:8]:
                print(
                    "   ",
                    item.key,
                    item.day,
                    item.amount,
                    item.party,
                    item.number,
                    item.order,
                    item.text,
                    sep=" | ",
                )


if __name__ == "__main__":
    main()
