"""Looks up the words of the data files beside this module, one file per language.

An entry is a comma-separated list of phrases. Case, accents, punctuation and spaces do not count, so
"rechnungs nr" also stands for "Rechnungs-Nr." and "RechnungsNr".
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from parsing.values import totals
from parsing.values.text_search import any_term_source, fold

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[%#§]")
_ASCII_KEY = re.compile(r"[a-z]+|[0-9]+|[%#]")
_LONGEST_PHRASE = 6
_LONGEST_CACHED = 200
_key = lru_cache(maxsize=20_000)(fold)


class Token(NamedTuple):
    key: str
    start: int
    end: int


class Hit(NamedTuple):
    """A phrase of the entry `name`, at `keys[first:stop]`."""

    name: str
    first: int
    stop: int


def tokens(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    matches = _TOKEN.finditer(text, start, len(text) if end is None else end)
    return [Token(_key(match[0]), *match.span()) for match in matches]


def keys_of(text: str) -> list[str]:
    """Labels and lines are asked for many times each."""
    return list(_cached_keys(text)) if len(text) <= _LONGEST_CACHED else _keys(text)


def _keys(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_KEY.findall(text.lower())
    return list(map(_key, _TOKEN.findall(text)))


_cached_keys = lru_cache(maxsize=4096)(_keys)


@cache
def _languages() -> dict[str, dict[str, dict[str, str]]]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    languages = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in files}
    for code, entries in totals.PHRASES.items():
        amounts = languages[code]["amounts"]
        amounts["ignored"] += "," + entries["carry"]
        amounts |= {kind: listed for kind, listed in entries.items() if kind not in ("carry", "other")}
    return languages


@cache
def phrases(section: str, name: str, language: str | None = None) -> tuple[str, ...]:
    """An entry's phrases as they are written, in one language or in all."""
    files = [data for code, data in _languages().items() if language in (None, code)]
    listed = ",".join(data.get(section, {}).get(name, "") for data in files)
    return tuple(" ".join(phrase.split()) for phrase in listed.split(",") if phrase.strip())


@cache
def pattern(section: str, name: str) -> str:
    """An entry as a regular expression, to be used without regard to case."""
    return pattern_of(phrases(section, name))


def pattern_of(listed: Iterable[str]) -> str:
    if not (terms := list(listed)):
        return "(?:(?!))"
    return rf"(?<![^\W\d_])(?:{any_term_source(terms, western=True)})(?![^\W\d_])"


class Lexicon:
    """One section of all languages. A phrase in two entries belongs to the one listed first.

    A `preferred` language goes before the others: "an" is an article in English, and "to" in German.
    """

    def __init__(self, section: str, preferred: str | None) -> None:
        names = dict.fromkeys(name for data in _languages().values() for name in data.get(section, {}))
        self.names: dict[str, str] = {}
        for language, name in product((preferred, None), names):
            for phrase in phrases(section, name, language):
                self.names.setdefault("".join(keys_of(phrase)), name)
        self._beginnings = {key[:length] for key in self.names for length in range(1, len(key) + 1)}

    def exact(self, keys: Sequence[str]) -> str | None:
        return self.names.get("".join(keys))

    def at(self, keys: Sequence[str], first: int) -> Hit | None:
        """The longest phrase that begins at `keys[first]`."""
        joined, hit = "", None
        for stop in range(first + 1, min(len(keys), first + _LONGEST_PHRASE) + 1):
            joined += keys[stop - 1]
            if joined not in self._beginnings:
                break
            if joined in self.names:
                hit = Hit(self.names[joined], first, stop)
        return hit

    def hits(self, keys: Sequence[str]) -> Iterator[Hit]:
        stop = 0
        for first, key in enumerate(keys):
            if first >= stop and key in self._beginnings and (hit := self.at(keys, first)):
                stop = hit.stop
                yield hit

    def found(self, keys: Sequence[str]) -> set[str]:
        return {hit.name for hit in self.hits(keys)}

    def ending(self, key: str, shortest: int = 5) -> tuple[str, str] | None:
        """The entry that a compound word ends in, and the part before it: "Material|kosten"."""
        cuts = range(3, len(key) - shortest + 1)
        return next(((self.names[key[cut:]], key[:cut]) for cut in cuts if key[cut:] in self.names), None)


@cache
def lexicon(section: str, preferred: str | None = None) -> Lexicon:
    return Lexicon(section, preferred)
