"""The difference between two texts, word by word."""

import re
from difflib import SequenceMatcher

# Comparing takes quadratic time, so beyond this many words whole lines are compared.
MOST_WORDS = 2_000


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Pieces as ("same" | "removed" | "added", text). Without those of one kind they give either text."""
    a, b = (re.findall(r"\w+(?:[.,]\d+)* ?|\s+|\[\d+\]|.", text, re.DOTALL) for text in (old, new))
    if max(len(a), len(b)) > MOST_WORDS:
        a, b = old.splitlines(keepends=True), new.splitlines(keepends=True)
    pieces = []
    for kind, i, j, k, m in SequenceMatcher(None, a, b, autojunk=len(b) > MOST_WORDS // 4).get_opcodes():
        if kind == "equal":
            pieces.append(("same", "".join(a[i:j])))
        else:
            pieces += [("removed", "".join(a[i:j])), ("added", "".join(b[k:m]))]
    return [(kind, text) for kind, text in pieces if text]
