"""The fault suite at length: every fault in turn, in a seeded order, against real processes.

The seed fixes the order, how far the runs have got and which worker is hit, but not the machine's timing.
"""

import argparse
import contextlib
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tests.faults.rounds import Round, undisturbed
from tests.faults.site import running_site
from tests.faults.strikes import STRIKES

# Calls are held back while a round gets to its middle, which must not take longer than this.
MODEL_TIMEOUT = 25


def in_turn(faults: list[str], chance: random.Random) -> Iterator[str]:
    while True:
        yield from chance.sample(faults, len(faults))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="not needed")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=1, help="start at this round, to play it again")
    parser.add_argument("--only", nargs="+", choices=STRIKES, default=list(STRIKES), metavar="FAULT")
    options = parser.parse_args()
    chance, began = random.Random(options.seed), time.monotonic()
    passed: Counter[str] = Counter()
    rounds = list(islice(enumerate(in_turn(options.only, chance), 1), options.first - 1, options.rounds))
    site = None
    with contextlib.ExitStack() as running:
        for number, fault in rounds:
            if site is None:
                home = Path(running.enter_context(tempfile.TemporaryDirectory()), "home")
                site = running.enter_context(running_site(home, model_timeout=MODEL_TIMEOUT))
                expected = undisturbed(site, chance)
            started, played = time.monotonic(), Round(site, random.Random(f"{options.seed} {number}"))
            try:
                outcome = played.play([fault])
                wrong = {part: outcome[part] for part in expected if outcome[part] != expected[part]}
                assert not wrong, f"This differs from the undisturbed round: {wrong}"
            except AssertionError as failure:
                print(f"{number:3} {fault:22} FAILED: {failure}", flush=True)
                print(site.stack.logs(), file=sys.stderr, flush=True)
                # Later rounds must not fail for what this one has left behind.
                running.close()
                site = None
            else:
                passed[fault] += 1
                seconds = time.monotonic() - started
                print(
                    f"{number:3} {fault:22} ok {seconds:5.1f} s, {played.repeated} jobs repeated", flush=True
                )
    minutes = (time.monotonic() - began) / 60
    print(f"{passed.total()} of {len(rounds)} rounds passed in {minutes:.1f} min (seed {options.seed}).")
    sys.exit(passed.total() < len(rounds))


if __name__ == "__main__":
    main()
