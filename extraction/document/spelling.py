"""Reads a label of a scan as the word that it nearly is: "Totai", "Inchisive"."""

import re
from functools import lru_cache

from extraction.vocabulary import lexicon
from parsing.values.text_search import fold

_WORD = re.compile(r"[^\W\d_]{5,20}")
# Letters that are taken for each other. Others may not differ, or "Charge" would become "Change".
_SHAPES = str.maketrans("ljtcaosy", "iiieeeev")


def respelled(label: str) -> str:
    return _WORD.sub(lambda word: _known_spelling(word[0]), label)


@lru_cache(maxsize=4096)
def _known_spelling(word: str) -> str:
    key = fold(word)
    known = [*lexicon("amounts").names, *lexicon("basis").names]
    if key in known:
        return word
    near = (name for name in known if name[0] == key[0] and len(name) == len(key))
    return next((name for name in near if _looks_like(key, name)), word)


def _looks_like(key: str, name: str) -> bool:
    """The longer a word, the less likely it is another word, and the more of it may be wrong."""
    wrong = [(one, other) for one, other in zip(key, name, strict=True) if one != other]
    unlike = sum(one.translate(_SHAPES) != other.translate(_SHAPES) for one, other in wrong)
    return len(wrong) <= len(name) // 3 and unlike <= (2 if len(name) >= 9 else 0)
