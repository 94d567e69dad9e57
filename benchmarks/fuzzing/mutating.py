"""Changes a good input at random: into a broken one, or into a long one that repeats itself."""

import random
import re
from collections.abc import Callable

_PIECES = [
    *" \t\n\r.,;:-+*/\\|'\"`()[]{}<>%$€#_=&019aAßİǆ²½٣１\x00\x1a\x85\xa0\u0301\u2028\u202f\ufeff\U0001f600",
    *["", "", "00", "000", "99", "31", "0000", "9999", "1e999", "9" * 30, "-0", "NaN", "\r\n", "  ", "---"],
]
_PARTS = re.compile(r"\d+|[^\W\d]+|\s+|.", re.DOTALL)


def mutated(examples: list[str], chance: random.Random) -> str:
    parts = _PARTS.findall(chance.choice(examples))
    others = _PARTS.findall(chance.choice(examples))
    for _ in range(chance.choice([1, 1, 2, 3, 6, 20])):
        at, start = chance.randint(0, len(parts)), chance.randrange(len(others))
        new = (
            [chance.choice(_PIECES)]
            if chance.random() < 0.6
            else others[start : start + chance.randint(1, 8)]
        )
        parts[at : at + chance.choice([0, 1, 1, 3])] = new
    return "".join(parts)


def pumped(examples: list[str], chance: random.Random) -> Callable[[int], str]:
    """An input of any length. A pattern that backtracks shows itself on a long run that almost matches."""
    parts = _PARTS.findall(chance.choice(examples))
    at = chance.randrange(len(parts))
    run = "".join(parts[at : at + chance.choice([1, 1, 2, 3, 5])])
    if chance.random() < 0.3:
        run = chance.choice(_PIECES) or " "
    ending = chance.choice(["".join(parts[at:]), "".join(parts[at:]), "\x01", ""])
    return lambda length: "".join(parts[:at]) + run * (length // len(run)) + ending
