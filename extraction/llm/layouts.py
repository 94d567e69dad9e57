"""Stores recipes for their layouts, without a word of any document.

A recipe that names a value of its document is not stored. In the others each word is replaced by its hash,
and turns back into a word only for a document that prints it too.
"""

import hashlib
import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol
from weakref import WeakValueDictionary

from pydantic import ValidationError

from extraction.document.lines import Line
from extraction.llm.notation import LayoutRecipe
from extraction.llm.results import FoundRow

# Layouts that share their main table's header may need different recipes.
_MOST_VARIANTS = 4
# A word in the rows is a label, as "see ledger" is, if this many print it outside their values.
_LEAST_REPEATS = 3
_PLAIN = {"header", "label", "constant"}
_PATTERNS = {"pattern", "unless", "after", "until", "part", "negative", "positive", "details_end"}
_PATTERNS |= {"stop", "end"}
_WORD = re.compile(r"(?P<word>[^\W\d_]{2,}|\d{2,})")
# In a pattern, escapes, classes, counts and flags are no words, and neither is an optional last letter.
_PATTERN_WORD = re.compile(
    r"\\[pPx]\{\w+\}|\\.|\[(?:\\.|\[:\w+:\]|[^\]])*\]|\{[\d,]*\}|\(\?[\w-]*|"
    r"(?P<word>(?:[^\W\d_]{2,}|\d{2,})(?![?*{]))"
)
# A constant becomes a value, so each of its words keeps a mark for its letter case.
_CASES: dict[str, Callable[[str], str]] = {"\ue002": str.lower, "\ue003": str.upper, "\ue004": str.title}
_HASH = re.compile("\ue000([0-9a-f]{16})([\ue002-\ue004]?)")
_UNPRINTED = "\ue001"


class _Unprinted(Exception):
    pass


class Layouts(Protocol):
    """The stored recipes of one tenant."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, value: str) -> None:
        """The first value for a key stays."""


class MemoryLayouts:
    def __init__(self) -> None:
        self.stored: dict[str, str] = {}

    def get(self, key: str) -> str | None:
        return self.stored.get(key)

    def put(self, key: str, value: str) -> None:
        self.stored.setdefault(key, value)


_locks: WeakValueDictionary[str, Any] = WeakValueDictionary()
_locks_guard = threading.Lock()


def _digest(*given: object) -> str:
    return hashlib.sha256(json.dumps(given).encode()).hexdigest()


class LayoutStore:
    """The recipes for one layout, model and request, as one document sees them."""

    def __init__(self, layouts: Layouts, identity: Sequence[str], text: str, request: str) -> None:
        self.layouts, self.text, self.request = layouts, text, request
        self.keys = [_digest(*identity, request, variant) for variant in range(_MOST_VARIANTS)]

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Of documents that are read side by side, the first writes the recipe while the others wait."""
        with _locks_guard:
            lock = _locks.setdefault(self.keys[0], threading.Lock())
        if lock.acquire(blocking=False):
            try:
                yield
            finally:
                lock.release()
        else:
            with lock:
                pass
            yield

    def recipes(self) -> Iterator[LayoutRecipe]:
        for key in self.keys:
            if (stored := self.layouts.get(key)) is None:
                return
            try:
                yield LayoutRecipe.model_validate(_rewritten(json.loads(stored), self._restored))
            except (ValidationError, _Unprinted):
                # Another release wrote it, or this document lacks a word that it would put in a cell.
                continue

    def add(self, recipe: LayoutRecipe, lines: Sequence[Line], rows: Sequence[FoundRow]) -> None:
        """`rows` are what the recipe made of this document."""
        words: set[str] = set()

        def hashed(text: str, name: str) -> str:
            def replace(match: re.Match[str]) -> str:
                word = match["word"]
                # The model's own name for a kind of record is no word of the document.
                if not word or (name == "constant" and self._hash(word) not in self._printed):
                    return match[0]
                words.add(word.lower())
                marks = (mark for mark, case in _CASES.items() if name == "constant" and case(word) == word)
                return "\ue000" + self._hash(word) + next(marks, "")

            return (_PATTERN_WORD if name in _PATTERNS else _WORD).sub(replace, text)

        stored = json.dumps(_rewritten(recipe.model_dump(mode="json", exclude_defaults=True), hashed))
        labels, text = self._labels(lines, rows), self.text.lower()
        if any(word in text and word not in labels for word in words):
            return
        if key := next((key for key in self.keys if self.layouts.get(key) in (None, stored)), None):
            self.layouts.put(key, stored)

    def _labels(self, lines: Sequence[Line], rows: Sequence[FoundRow]) -> set[str]:
        """The words that are printed outside the records' values, with their beginnings."""
        letters = list(self.text)
        for cell in (cell for row in rows for cell in row.cells.values()):
            if cell.start is not None and cell.end is not None and cell.basis == "printed":
                letters[cell.start : cell.end] = " " * (cell.end - cell.start)
        counts: Counter[str] = Counter()
        for line in lines:
            words = set(_WORD.findall("".join(letters[line.start : line.end]).lower()))
            weight = 1 if line.kind == "data" else _LEAST_REPEATS
            counts.update({word: weight for word in words if word.isalpha() or line.kind == "header"})
        labels = [word for word, count in counts.items() if count >= _LEAST_REPEATS]
        return {stem.lower() for stem in _stems([*labels, *_WORD.findall(self.request)])}

    def _hash(self, word: str) -> str:
        return hashlib.sha256(f"{self.keys[0]}{word.lower()}".encode()).hexdigest()[:16]

    @cached_property
    def _printed(self) -> dict[str, str]:
        words = dict.fromkeys(_WORD.findall(f"{self.request}\n{self.text}"))
        return {self._hash(stem): stem for stem in reversed(dict.fromkeys(_stems(list(words))))}

    def _restored(self, text: str, name: str) -> str:
        text = _HASH.sub(
            lambda match: _CASES.get(match[2], str)(self._printed.get(match[1], _UNPRINTED)), text
        )
        if name == "constant" and _UNPRINTED in text:
            raise _Unprinted
        return text


def _stems(words: Sequence[str]) -> Iterator[str]:
    return (word[:length] for word in words for length in range(2, min(len(word), 40) + 1))


def _rewritten(data: Any, rewrite: Callable[[str, str], str], name: str = "") -> Any:
    """The recipe's JSON with each text rewritten that may hold words of a document."""
    if isinstance(data, dict):
        return {key: _rewritten(value, rewrite, key) for key, value in data.items()}
    if isinstance(data, list):
        return [_rewritten(value, rewrite, name) for value in data]
    return rewrite(data, name) if isinstance(data, str) and name in _PLAIN | _PATTERNS else data
