"""Fuzzes the parsers that we wrote. Any error but a parser's own refusal fails, and so does a slow input."""

import argparse
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django

from benchmarks.fuzzing.mutating import mutated, pumped
from benchmarks.fuzzing.places import place_of

# Of the processor's time: the limit for any input, and from where a long one is tried at twice its length.
SECONDS, NOTICEABLE = 4.0, 0.1
# Linear work takes twice as long then, and quadratic work four times.
MOST_GROWTH = 3.3
# One input in so many is a long one.
PUMPED = 20


class TooSlow(BaseException):
    """Not an `Exception`, so that no parser catches it."""


def _interrupt(*_: Any) -> None:
    raise TooSlow


def fault_of(target: Any, text: str, seconds: float = SECONDS) -> str | None:
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        try:
            target.parse(text)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except target.refusals:
        return None
    except (Exception, TooSlow) as error:
        return place_of(error)
    return None


def fault_of_growing(target: Any, text_of: Callable[[int], str]) -> str | None:
    """Both lengths are measured again before a verdict, since timings are noisy."""
    for _ in range(2):
        began = time.process_time()
        fault = fault_of(target, text_of(target.longest // 2))
        took = time.process_time() - began
        if fault or took < NOTICEABLE:
            return fault
        if not (fault := fault_of(target, text_of(target.longest), took * MOST_GROWTH)):
            return None
    return fault


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    from benchmarks.fuzzing.targets import TARGETS

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="not needed")
    parser.add_argument("--size", type=int, default=2000, help="inputs for each of the quick parsers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS), metavar="PARSER")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that fail")
    options = parser.parse_args()
    signal.signal(signal.SIGVTALRM, _interrupt)
    faults: set[str] = set()
    total = 0
    for name in options.only:
        target, chance = TARGETS[name], random.Random(f"{options.seed} {name}")
        target.parse(target.examples[0])  # Loads what it needs, outside the time limit.
        began, count, failed = time.process_time(), int(options.size * target.share), 0
        for number in range(1, count + 1):
            if number % PUMPED:
                text = mutated(target.examples, chance)
                fault = fault_of(target, text)
            else:
                text_of = pumped(target.examples, chance)
                text, fault = text_of(target.longest), fault_of_growing(target, text_of)
            failed += bool(fault)
            if fault and fault not in faults:
                faults.add(fault)
                print(f"FAULT {name} {number}: {fault}\n      {ascii(text)[:160]}", flush=True)
                if options.keep:
                    (options.keep / f"{name}-{number}").write_bytes(text.encode())
        total += count
        print(f"{name:13} {count:6} inputs, {failed} failed, {time.process_time() - began:.1f} s", flush=True)
    print(f"{total} inputs, {len(faults)} faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
