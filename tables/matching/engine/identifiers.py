"""Finds invoice and order numbers in a text, however they are spelled or broken."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from parsing.values.text_search import fold

_RUN = re.compile(r"[0-9]+|[^\W\d_]+")
# Dates, times and amounts, whose digits would otherwise pass for short numbers.
_NO_NUMBER = re.compile(
    r"(?<![\w./-])(?:\d\d?\.\d\d?\.(?:19|20)?(?:\d\d)?|\d\d?/\d\d?/\d{4}|\d{4}-\d\d-\d\d|\d\d:\d\d"
    r"|\d{1,3}(?:[.,]?\d{3})*[.,]\d\d|\d\d?(?:[.,]\d)? ?%)(?![\w/-]|\.\d)"
)
# The number after such a word is no invoice's.
_OTHER_NUMBER = re.compile(
    r"\b(?:kd|knd|kunden?|kundenkonto|debitor|cust|customer|account|acct|konto|kto|mandat|mref|plz|tel)"
    r"[ .-]*(?:nr|nummer|no|number|id)?[ .:#+]*\d+"
)
# In a booking, neither are these.
_OTHER_DOCUMENT = re.compile(
    r"\b(?:auftrags?|bestellung|bestell|best|lieferschein|vertrags?|angebots?|avis|order|po|contract|quote)"
    r"[ .-]*(?:nr|nummer|no|number)?[ .:#]+\d+"
)
_BESIDE_LETTER = re.compile(r"(?<=\D)-|-(?=\D)")
# The counter after a year or a range's digits, as in "2600417".
_PADDED = re.compile(r"[1-9]\d*00([1-9]\d{2,})")
_YEAR = re.compile(r"(?:20)?[23]\d")
_INVOICE_LABEL = re.compile(
    r"\b(?:rechnung|rechn|re|rg|invoice|inv)[ .-]*(?:nr|nummer|no|number)?[ .:#]*(?=\d{3})"
)
_AS_SHAPE = str.maketrans("123456789", "000000000")
# No number is longer, and a bank's text is not either.
_LONGEST, _LONGEST_TEXT = 40, 1000


def runs_of(text: str) -> list[str]:
    return _RUN.findall(fold(text))


def _bare(runs: Iterable[str]) -> str:
    return "".join([run.lstrip("0") or "0" for run in runs])


@lru_cache(maxsize=100_000)
def identifier(text: str) -> str:
    """The same for "RE-0041", "re 41" and "RE41". A mark stays between two numbers: "1-12" is not "11-2"."""
    return _BESIDE_LETTER.sub("", "-".join([run.lstrip("0") or "0" for run in runs_of(text)]))


def spellings(number: str) -> dict[str, bool]:
    """Each way to cite a number, and whether it is the whole number."""
    runs = runs_of(number)
    digits = [index for index, run in enumerate(runs) if run.isdigit()]
    found = {}
    for first in digits:
        short_year = (
            [runs[first][2:]]
            if first < digits[-1] and len(runs[first]) == 4 and runs[first][:2] == "20"
            else []
        )
        for start in ([runs[first]], short_year) if short_year else ([runs[first]],):
            rest = start + runs[first + 1 :]
            for form in (rest, runs[: digits[0]] + rest):
                found["".join(form)] = found[_bare(form)] = False
    if digits and (padded := _PADDED.fullmatch(runs[digits[-1]])):
        found[padded[1]] = False
    # In "RE-2026-2028", the end counts up and only looks like a year.
    if len(digits) > 1 and [at for at in digits if _YEAR.fullmatch(runs[at])] == [len(runs) - 1]:
        found |= spellings(" ".join(runs[:-1]))
    if len(digits) > 1 and _YEAR.fullmatch(runs[digits[0]]):
        # In "RE-2026-2026", the count without the year is how all of that year's numbers begin.
        found.pop("".join(runs[: digits[0] + 1]), None)
    found = {form: False for form in found if len(form) > 2 and not _YEAR.fullmatch(form)}
    # Without a digit, it would be found in ordinary words.
    return found | ({"".join(runs): True, _bare(runs): True} if digits else {})


def is_distinctive(spelling: str) -> bool:
    """Whether it is unlikely to turn up as a customer number, postcode or the like."""
    return len(spelling) >= (9 if spelling.isdigit() else 6)


class Mention(NamedTuple):
    spelling: str
    # The text's runs of letters or digits that it covers.
    first: int
    stop: int
    # Whether it is only a piece of something longer, as "1041" is of "RE-2025-1041".
    piece: bool


class Reference:
    """A text that may cite numbers."""

    def __init__(self, text: str, *, with_figures: bool = False) -> None:
        """`with_figures` keeps what looks like an amount or a date, as the list "1041,42" does."""
        text = fold(text[:_LONGEST_TEXT])
        self._text = _OTHER_NUMBER.sub(" | ", text if with_figures else _NO_NUMBER.sub(" | ", text))
        self._found = list(_RUN.finditer(self._text))
        self.runs = [run[0] for run in self._found]

    def _gap(self, index: int) -> str:
        """What stands before this run."""
        inside = 0 < index < len(self.runs)
        return self._text[self._found[index - 1].end() : self._found[index].start()] if inside else " "

    @property
    def names_invoice(self) -> bool:
        return bool(_INVOICE_LABEL.search(self._text))

    def written(self, mention: Mention) -> str:
        return self._text[self._found[mention.first].start() : self._found[mention.stop - 1].end()]

    def after(self, mention: Mention) -> str:
        return self._text[self._found[mention.stop - 1].end() :]

    def of_other_document(self, mention: Mention) -> bool:
        """Whether the text calls it an order's number or the like."""
        start = self._found[mention.first].start()
        return any(label.start() <= start < label.end() for label in _OTHER_DOCUMENT.finditer(self._text))

    def _glued(self, index: int) -> bool:
        return self._gap(index) in ("-", "/", ".", "_") and all(map(str.isdigit, self.runs[index - 1 :][:2]))

    def mentions(self, known: "Spellings") -> Iterator[Mention]:
        runs = self.runs
        for first, start in enumerate(runs):
            if start[:2] not in known.starts and start[0] != "0" and len(start) > 1:
                continue
            joined = bare = ""
            for stop in range(first + 1, len(runs) + 1):
                joined += runs[stop - 1]
                bare += runs[stop - 1].lstrip("0") or "0"
                if len(bare) > known.longest or (stop > first + 1 and "|" in self._gap(stop - 1)):
                    break
                if spelling := joined if joined in known.all else bare if bare in known.all else "":
                    yield Mention(spelling, first, stop, self._glued(first) or self._glued(stop))

    def cites_another(self, number: str) -> bool:
        """Whether it cites an invoice, or a number of the same make as this one, which is not this one."""
        own, text = "".join(runs_of(number)), "".join(self.runs)
        if own and self.names_invoice and not any(it in text for it in spellings(number)):
            return True
        return any(
            _cites_another(self.runs, form)
            for form in {own, own.lstrip("abcdefghijklmnopqrstuvwxyz")}
            if len(form) >= (3 if form == own else 5)
        )


def _cites_another(runs: list[str], own: str) -> bool:
    shape, start = own.translate(_AS_SHAPE), own[:1]
    for first, run in enumerate(runs):
        joined = ""
        for following in runs[first:] if run.startswith(start) else ():
            joined += following
            if len(joined) >= len(own):
                break
        if joined != own and joined.translate(_AS_SHAPE) == shape:
            return True
    return False


class Spellings:
    """All spellings of a side's numbers."""

    def __init__(self, forms: Iterable[str]) -> None:
        self.all = set(forms)
        self.starts = {form[:2] for form in self.all}
        self.longest = min(_LONGEST, max(map(len, self.all), default=0))


class Numbers:
    """Finds which of some numbers a cell names, such as "Your order no. 4501" for "B-4501"."""

    def __init__(self, numbers: Iterable[str]) -> None:
        self._exact = {identifier(number): number for number in numbers}
        self._by_spelling: dict[str, set[str]] = defaultdict(set)
        for key, number in self._exact.items():
            for spelling in spellings(number):
                self._by_spelling[spelling].add(key)
        self._known = Spellings(self._by_spelling)
        self.named_in = lru_cache(maxsize=None)(self._named_in)

    def _named_in(self, text: str) -> frozenset[str]:
        """As `identifier` gives them."""
        if (key := identifier(text)) in self._exact:
            return frozenset([key])
        reference = Reference(text)
        found = [mention for mention in reference.mentions(self._known) if not mention.piece]
        named = {key for mention in outermost(found) for key in self._by_spelling[mention.spelling]}
        if len(named) == 1 and reference.cites_another(self._exact[min(named)]) and len(found) == 1:
            return frozenset()
        return frozenset(named)


def outermost(mentions: list[Mention]) -> list[Mention]:
    def covers(outer: Mention, inner: Mention) -> bool:
        longer = outer.stop - outer.first > inner.stop - inner.first
        return longer and outer.first <= inner.first and inner.stop <= outer.stop

    return [inner for inner in mentions if not any(covers(outer, inner) for outer in mentions)]
