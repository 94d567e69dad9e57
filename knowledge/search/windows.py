"""Cuts a chunk into the overlapping windows that a small embedding model can take in."""

import math

from knowledge.search.postings import with_heading

# The most that a window moves on from the one before, as a share of its length.
STEP = 0.85


def windows_of(heading: str, text: str, size: int | None) -> list[str]:
    """Together they hold every word. With no size, the chunk is one window."""
    if size is None:
        return [f"{heading}\n{text}" if heading else text]
    words = [word for word in with_heading(heading, text).split() if word != "|"]
    if len(words) <= size:
        return [" ".join(words)]
    steps = math.ceil((len(words) - size) / max(int(size * STEP), 1))
    starts = ((len(words) - size) * step // steps for step in range(steps + 1))
    return [" ".join(words[start : start + size]) for start in starts]
