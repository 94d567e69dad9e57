"""Spells out lists and ranges of numbers, such as "RE 1041/42" and "1041 bis 1044"."""

import re
from collections.abc import Iterator

from parsing.values.text_search import fold

_AND = r" ?(?:[/,;+&-]|u\.|und|and) ?"
_LIST = re.compile(rf"(?:{_AND}\d{{1,4}}(?!\d))+")
_UNTIL = re.compile(r" ?(?:-|–|bis|to|thru) ?(.*)")
_DIGITS = re.compile(r"\d+")
_MOST = 30


def series(number: str, following: str) -> Iterator[list[str]]:
    """The further numbers that the text after a number may stand for, in each way to read it."""
    listed, until = _LIST.match(following := fold(following)), _UNTIL.match(following)
    runs = list(_DIGITS.finditer(number))
    # Any run of digits may be the one that counts up.
    for place, run in enumerate(runs):
        counts, before, after = run[0], number[: run.start()], number[run.end() :]
        ways = [[_with_end(counts, end) for end in _DIGITS.findall(listed[0])]] if listed else []
        ends = _DIGITS.findall(until[1]) if until else []
        for end in dict.fromkeys(ends[:1] + ends[place : place + 1]):
            first, last = int(counts), int(_with_end(counts, end))
            if 0 < last - first <= _MOST:
                ways.append([f"{count + 1:0{len(counts)}}" for count in range(first, last)])
        yield from ([before + count + after for count in way] for way in ways)


def _with_end(counts: str, end: str) -> str:
    """After 1098, "02" is 1102."""
    whole = int(counts[: -len(end)] + end)
    return f"{whole + 10 ** len(end) * (whole < int(counts)):0{len(counts)}}"
