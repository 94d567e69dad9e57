"""Recognises a company in the name that a bank has shortened, or by its account."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from parsing.values.text_search import words_of
from tables.matching.engine.items import Item
from tables.results.company_names import Words, legal_forms, name_words, party_key

# A name of this length may have been cut off by the bank.
_CUT_OFF = 18


def account(iban: str) -> str:
    return "".join(filter(str.isalnum, iban)).upper()


def _shortens(short: str, word: str) -> bool:
    """As "Masch" and "Mschb" shorten "Maschinenbau"."""
    letters = iter(word)
    if short.isdigit() or short[0] != word[0]:
        return short == word
    return word.startswith(short) or (len(short) > 2 and all(letter in letters for letter in short))


def _likeness(shown: Words, name: Words, *, cut: bool) -> int:
    """3 for the whole name, 2 for a shortened one, 1 for one word of it, and 0 for another name."""
    joined, whole = "".join(shown), "".join(name)
    if joined == whole or sorted(shown) == sorted(name):
        return 3
    if cut and (whole.startswith(joined) or _ends_in_legal_form(joined, whole)):
        return 3
    rest = list(name)
    for short in sorted(shown, key=len, reverse=True):
        if word := short if short in rest else next((w for w in rest if _shortens(short, w)), None):
            rest.remove(word)
        elif not (short == shown[-1] and _ends_in_legal_form(short, "")):
            return 2 if len(joined) > 9 and whole.startswith(joined) else 0
    if len(name) - len(rest) > 1:
        return 2 if max(map(len, shown)) > 3 else 0
    return int(len(shown[0]) > 3 and (shown[0] in name or (len(shown[0]) > 6 and whole.startswith(joined))))


def _ends_in_legal_form(text: str, start: str) -> bool:
    """As a name does that is cut off at "GM"."""
    return text.startswith(start) and any(form.startswith(text[len(start) :]) for form in legal_forms())


class Parties:
    """The parties of one side, each known by `party_key`."""

    def __init__(self, named: Iterable[tuple[str, str]]) -> None:
        self._names: dict[str, Words] = {}
        self._by_account: dict[str, set[str]] = defaultdict(set)
        self._by_start: dict[str, set[str]] = defaultdict(set)
        self._by_word: dict[str, set[str]] = defaultdict(set)
        for name, iban in set(named):
            if key := party_key(name) or account(iban):
                self._names[key] = max(name_words(name), self._names.get(key, ()), key=lambda w: (len(w), w))
                self._by_account[account(iban)].add(key)
        self._by_account.pop("", None)
        for key, words in self._names.items():
            for word in words:
                self._by_word[word].add(key)
            for start in {text[:length] for text in (*words, key) for length in (3, 5, 8)}:
                self._by_start[start].add(key)
        # A name is looked for in a text only where its rarest word is.
        self._by_rarest: dict[str, list[str]] = defaultdict(list)
        for key, words in self._names.items():
            if len(key) > 4 and words:
                self._by_rarest[min(words, key=lambda word: len(self._by_word[word]))].append(key)
        self.by_name = lru_cache(maxsize=None)(self._by_name)

    def _by_name(self, name: str) -> frozenset[str]:
        shown, cut = name_words(name), len(name) >= _CUT_OFF
        if not shown:
            return frozenset()
        has_ended = words_of(name)[-1] in legal_forms()
        if (key := "".join(shown)) in self._names and (has_ended or not cut):
            return frozenset([key])
        starts = [word[: 8 if len(word) > 7 else 5 if len(word) > 4 else 3] for word in shown]
        lists = sorted(filter(None, map(self._by_start.get, starts)), key=len)
        rated = {key: _likeness(shown, self._names[key], cut=cut) for key in set().union(*lists[:1])}
        best = max(rated.values(), default=0)
        within = self._within(shown) if best < 2 else frozenset()
        return within or frozenset(key for key, likeness in rated.items() if likeness == best > 0)

    def _within(self, words: Words) -> frozenset[str]:
        """The parties whose whole name stands among the words."""
        present = set(words)
        found = {
            key: set(self._names[key])
            for word in present
            for key in self._by_rarest.get(word, ())
            if present.issuperset(self._names[key])
        }
        return frozenset(key for key, own in found.items() if not any(own < it for it in found.values()))

    def of(self, booking: Item) -> frozenset[str]:
        """Those that a booking may be with. Several may share an account, as a factor's clients do."""
        by_account = self._by_account.get(account(booking.iban), set()) if booking.iban else set()
        by_name = self.by_name(booking.party)
        if by_account:
            return by_name & by_account or (frozenset(by_account) | by_name)
        if by_name:
            return by_name
        accounts = re.findall(r"\b[A-Z]{2}\d\d[A-Z0-9]{11,30}\b", booking.text)
        in_text = frozenset(key for iban in accounts for key in self._by_account.get(iban, ()))
        return in_text or self._within(name_words(booking.text[:300])) or self._leading(booking)

    def _leading(self, booking: Item) -> frozenset[str]:
        """A statement that has no column for the name prints it within the text, often shortened."""
        words = [] if booking.party else re.findall(r"\b[^\W\d_]+\b", booking.text[:200])[:12]
        for length in (4, 3, 2):
            for first in range(len(words) - length + 1):
                piece = " ".join(words[first : first + length])
                if len(name_words(piece)) > 1 and (found := self.by_name(piece)):
                    return found
        return frozenset()
