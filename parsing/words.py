"""A document's words in flat arrays: a million of them take 26 MB, where objects would take 300."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, overload

from parsing.document import Box, Word

MOST_PAGES = 2**16 - 1


class WordList(Sequence[Word]):
    def __init__(self, words: Iterable[Word] = ()) -> None:
        self.starts = array("I")
        self.ends = array("I")
        self.pages = array("H")
        self.boxes = array("f")
        self.extend([(word.start, word.end, word.page, word.box) for word in words], 0)

    def extend(self, words: list[tuple[int, int, int, Box]], offset: int) -> None:
        """Adds many words at once, each as start, end, page and box."""
        if not words:
            return
        starts, ends, pages, boxes = zip(*words, strict=True)
        self.starts.extend([offset + start for start in starts])
        self.ends.extend([offset + end for end in ends])
        self.pages.extend(pages)
        self.boxes.fromlist(list(chain.from_iterable(boxes)))

    def between(self, start: int, end: int) -> "WordList":
        """The words that begin in this stretch, with offsets that count from its start."""
        first, stop = bisect_left(self.starts, start), bisect_left(self.starts, end)
        words = WordList()
        words.starts.extend([offset - start for offset in self.starts[first:stop]])
        words.ends.extend([offset - start for offset in self.ends[first:stop]])
        words.pages, words.boxes = self.pages[first:stop], self.boxes[4 * first : 4 * stop]
        return words

    @property
    def arrays(self) -> "tuple[array[Any], ...]":
        return self.starts, self.ends, self.pages, self.boxes

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        at = range(len(self))[index]
        left, top, right, bottom = (
            min(1.0, max(0.0, round(edge, 4))) for edge in self.boxes[4 * at : 4 * at + 4]
        )
        return Word(self.starts[at], self.ends[at], self.pages[at], (left, top, right, bottom))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
