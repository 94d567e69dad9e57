"""Finds where the records of a recipe's run reach into each other, which the checks cannot tell."""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate
from statistics import median

from extraction.recipes.executor import Found, Run
from extraction.recipes.patterns import end_of, matches

# A line with two records is rare among its kind, and longer than the usual one by this factor.
_LONGER = 1.5
_LARGEST_SHARE = 0.25


def _rows(run: Run) -> list[Found]:
    return sorted((one for one in run.found if not one.kind.is_auxiliary), key=lambda one: one.record.start)


def borrowed_fields(run: Run) -> dict[int, list[str]]:
    """By the record's identity, the fields that it takes from another record on purpose."""
    found = _rows(run)
    starts = [one.record.start for one in found]
    ends = list(accumulate((one.record.end for one in found), max))
    borrowed = defaultdict(list)
    for one in found:
        for field in one.kind.fields:
            start = one.record.cells[field.name].start
            if start is None or one.record.start <= start < one.record.end:
                continue
            if not (at := bisect_right(starts, start)) or start >= ends[at - 1]:
                continue
            is_sought = any(origin.where in ("look_up", "document") for origin in field.origins)
            if any(origin.join for origin in field.origins) or (
                is_sought and found[at - 1].kind is not one.kind
            ):
                borrowed[id(one.record)].append(field.name)
    return borrowed


def crowded_records(run: Run) -> set[int]:
    """The identities of the records on whose line another of their kind seems to begin."""
    by_kind, found = defaultdict(list), _rows(run)
    uses = Counter(one.at.line.index for one in found)
    for one in found:
        if one.at.line.header is None and uses[one.at.line.index] == 1:
            by_kind[id(one.kind)].append(one)
    crowded: set[int] = set()
    for records in by_kind.values():
        repeating = [one for one in records if _repeats(one.kind.lines.pattern, one.at.line.text)]
        if len(repeating) <= _LARGEST_SHARE * len(records):
            usual = median(len(one.at.line.text) for one in records)
            crowded |= {id(one.record) for one in repeating if len(one.at.line.text) >= _LONGER * usual}
    return crowded


def _repeats(pattern: str, text: str) -> bool:
    end = end_of(pattern, text)
    # A repetition sign after the anchor would have nothing left to repeat.
    loose = pattern if pattern[1:2] in "*+?{" else pattern.removeprefix("^")
    return bool(end) and matches(loose, text[end:])
