"""Which chunks each segment holds. A process caches that, since segments never change.

It cannot leak: it has no words, and each search names the contents that its scope permits at that moment.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.search.models import Segment
from knowledge.search.terms import BACKWARDS

# A record for each term list. A whole one has all the chunks of its content.
LIST = np.dtype([("first_chunk", "<i8"), ("chunks", "<i4"), ("words", "<i4"), ("whole", "?")])
_BACKWARDS = BACKWARDS.encode()


def head_of(term: bytes, filling: bytes = b"\0") -> int:
    """A block's key, in the order of the terms. Written backwards, many share four bytes: "-ung", "-tion"."""
    size = 6 if term.startswith(_BACKWARDS) else 4
    return int.from_bytes(term[:size].ljust(size, filling).ljust(6, b"\0"))


@dataclass(frozen=True)
class Layout:
    segment_id: int
    lists: NDArray[Any]
    # The length of each chunk.
    words: NDArray[np.uint16]


@lru_cache(maxsize=512)
def _layout(segment_id: int) -> Layout:
    """Empty if the segment has been dropped meanwhile."""
    lists, words = Segment.objects.filter(pk=segment_id).values_list("lists", "words").first() or (b"", b"")
    return Layout(segment_id, np.frombuffer(lists, LIST), np.frombuffer(words, "<u2"))


def current_layouts() -> list[Layout]:
    ids = Segment.objects.exclude(state=Segment.State.DROPPED).order_by("pk").values_list("pk", flat=True)
    return [layout for layout in map(_layout, ids) if len(layout.lists)]


def lists_in(layouts: list[Layout]) -> NDArray[Any]:
    return np.frombuffer(b"".join(layout.lists.data for layout in layouts), LIST)
