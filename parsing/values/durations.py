"""Lengths of time in German and English text: "three (3) months", "einjährig", "4 Jahre und 6 Monate"."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from parsing.values.number_words import numbers_in_words
from parsing.values.text_search import fold

_FURTHER = r"(?:additional|further|successive|consecutive|calendar|full|weitere[nmrs]?|volle[nmrs]?)"
_UNIT = r"(?:kalender)?(year|jahr|j(?:ae|ä)hrig|month|monat|week|woche|w(?:oe|ö)chig|day|tag|t(?:ae|ä)gig)"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_SPELLED = rf"(?:(?:one )?hundred (?:and )?)?(?:(?:{_TENS})[ -])?[a-zäöüß]{{1,25}}?"
_DURATION = re.compile(
    rf"(?<![\w.,])(?:(?P<digits>\d{{1,4}})(?: ?\([a-z -]{{1,30}}\))?|(?P<words>{_SPELLED})(?: ?\(\d+\))?)\)?"
    rf"[ -]?(?:{_FURTHER} ){{0,2}}{_UNIT}(?:s|e[nmrs]?|n|ig(?:e[nmrs]?)?)?\b",
    re.IGNORECASE,
)
_MONTHS = {"year": 12, "jahr": 12, "jaehrig": 12, "month": 1, "monat": 1}
_DAYS = {"week": 7, "woche": 7, "woechig": 7, "day": 1, "tag": 1, "taegig": 1}


@dataclass(frozen=True, slots=True)
class Duration:
    months: int = 0
    days: int = 0


class FoundDuration(NamedTuple):
    value: Duration
    start: int
    end: int


def find_durations(text: str) -> list[FoundDuration]:
    """Working days are no fixed length, and are not found."""
    found, at = list[FoundDuration](), 0
    while match := _DURATION.search(text, at):
        count = int(match["digits"] or max(numbers_in_words(match["words"]), default=0))
        at = match.end() if count else match.start() + 1
        if not count:
            continue
        unit = fold(match[3])
        value, start = Duration(count * _MONTHS.get(unit, 0), count * _DAYS.get(unit, 0)), match.start()
        # "4 years and 6 months" is one length.
        joins = found and text[found[-1].end : start].strip(" ,") in ("", "and", "und")
        if joins and 0 < value.months < 12 <= found[-1].value.months:
            value, start = Duration(found[-1].value.months + value.months), found.pop().start
        found.append(FoundDuration(value, start, match.end()))
    return found
