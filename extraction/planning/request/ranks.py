"""Takes an order or a rank out of a request: "sorted by date", "the 3 most expensive"."""

import re
from dataclasses import dataclass

from extraction.planning.request.periods import COUNT, count_in
from extraction.planning.request.remaining_text import Wording, entry
from extraction.roles import DATES, NUMBERS
from extraction.vocabulary import lexicon, tokens

_WAYS = ("largest", "smallest", "latest", "earliest")


@dataclass(slots=True)
class AskedRank:
    text: str
    descending: bool
    # 0 where all rows stay.
    count: int = 0
    # A column's name; where the request gives none, the role to go by.
    column: str = ""
    role: str = "amount"


def take_rank(wording: Wording) -> AskedRank | None:
    ways = "|".join(f"(?P<{way}>{entry(way, 'ranks')})" for way in _WAYS)
    last = entry("last", "periods")
    for source in (
        rf"(?:\btop[ -])?(?:(?P<count>{COUNT}) )?(?:{ways})(?: (?P<after>{COUNT}))?",
        rf"\btop[ -](?P<count>{COUNT})",
        rf"(?P<latest>{last}) (?P<count>{COUNT})",
    ):
        for match in wording.take(source):
            return _ranked(wording, match)
    return _sorted(wording)


def _ranked(wording: Wording, match: re.Match[str]) -> AskedRank:
    groups = match.groupdict()
    count = groups.get("count") or groups.get("after")
    rank = AskedRank(match[0], not (groups.get("smallest") or groups.get("earliest")))
    rank.count = count_in(count) if count else int(_is_singular(wording, match))
    rank.role = "date" if groups.get("latest") or groups.get("earliest") else "amount"
    if order := _sorted(wording):
        rank.column = order.column
    for end in (match.end(), *(by.end() for by in wording.find(entry("by", "ranks")))):
        found = None if rank.column else _column_at(wording, end)
        if found and (found[0] in NUMBERS | DATES or end == match.end()):
            rank.column = wording.text[end : found[1]].strip()
            wording.strike(end, found[1])
            wording.took(rf"{entry('by', 'ranks')}(?=\0)")
    return rank


def _is_singular(wording: Wording, match: re.Match[str]) -> bool:
    """Whether one row is meant: "die teuerste Position", "the largest invoice"."""
    if wording.language == "de":
        return match[0].lower().endswith("ste") or bool(
            re.search(r"(?i)\b(?:dem|der) $", wording.text[: match.start()])
        )
    noun = re.match(r"(?: (?!(?:from|of|in|by|with|for|on|that|we)\b)\w+)+", wording.text[match.end() :])
    return bool(noun) and not any(word.endswith("s") for word in (noun[0] if noun else "").split())


def _sorted(wording: Wording) -> AskedRank | None:
    for match in wording.find(rf"{entry('sorted')}(?: {entry('filler')})?(?=( \w+))"):
        _role, end = _column_at(wording, match.end()) or ("", match.end(1))
        wording.strike(match.start(), end)
        descending = wording.took(entry("descending", "query"))
        wording.took(entry("ascending", "query"))
        return AskedRank(
            wording.text[match.start() : end], descending, column=wording.text[match.end() + 1 : end]
        )
    return None


def _column_at(wording: Wording, start: int) -> tuple[str, int] | None:
    """The role and the end of a column's name that stands here, unless the words name the records."""
    words = tokens(wording.rest, start, start + 80)
    keys = [word.key for word in words]
    hit = lexicon("roles").at(keys, 0)
    record = lexicon("records").at(keys, 0)
    if not hit or words[0].start > start + 1 or (record and record.stop >= hit.stop):
        return None
    return hit.name, words[hit.stop - 1].end
