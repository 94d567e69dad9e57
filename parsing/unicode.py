"""One spelling for all text: composed Unicode, no ligatures, no control or invisible characters."""

import re
import unicodedata
from collections.abc import Container

SOFT_HYPHEN = "\u00ad"

# Not NFKC, which would turn m² into m2 and 1½ into 11⁄2.
_REPLACED: dict[int, str] = {
    **{code: "" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"},
    **dict.fromkeys((0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, 0xFFFE, 0xFFFF, *range(0x202A, 0x202F)), ""),
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),
    **dict.fromkeys((0xA0, 0x202F, 0x205F, 0x3000, *range(0x2000, 0x200B)), " "),
    **dict.fromkeys((0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029), "\n"),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0xFB00, 0xFB07), 0x132, 0x133)},
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
    0x2010: "-",
    0x2011: "-",
    0xAD: "",
    0xF0B7: "•",  # Word's bullets come from the Symbol and Wingdings fonts.
    0xF0A7: "•",
}
_TO_REPLACE = re.compile("[" + "".join(re.escape(chr(code)) for code in _REPLACED) + "]")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]{2,})-[ \t]*\n[ \t]*([^\W\d_]+)")
_LAST_LETTERS = re.compile(r"[^\W\d_]*$")
_FIRST_LETTERS = re.compile(r"[^\W\d_]*")
# "Liefer- und Leistungsdatum": the hyphen stands for a part that is left out.
_CONJUNCTIONS = frozenset({"und", "oder", "bzw", "sowie", "bis", "and", "or", "to", "et", "ou", "of", "u"})
_KEEP_HYPHEN = frozenset({"non", "self", "third", "well", "cross", "sous", "half"})


def normalise(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = _TERMINAL_CODE.sub("", text).replace("\r\n", "\n").replace(SOFT_HYPHEN + "\n", "")
    return unicodedata.normalize("NFC", _TO_REPLACE.sub(lambda found: _REPLACED[ord(found[0])], text))


def rejoin(before: str, after: str, known: Container[str]) -> tuple[str, str] | None:
    """How a word that ends a line joins the next one: its new spelling and the separator, or None.

    `known` holds the words of the document, which tell "sub-licence" from "sub-stantial".
    """
    if len(before) < 2 or before[-1] != "-" or not before[-2].isalnum() or not after[:1].isalnum():
        return None
    head = _LAST_LETTERS.search(before[:-1][-40:])[0]  # type: ignore[index]
    tail = _FIRST_LETTERS.match(after)[0]  # type: ignore[index]
    if tail in _CONJUNCTIONS:
        return before, " "
    if head and tail and head + tail in known:
        return before[:-1], ""
    compound = (
        len(head) < 2
        or not tail[:1].islower()
        or head.isupper()
        or head.lower() in _KEEP_HYPHEN
        or f"{head}-{tail}" in known
        or (len(head) > 2 and len(tail) > 3 and head in known and tail in known)
    )
    return (before if compound else before[:-1]), ""


def mend_lines(text: str) -> str:
    """Joins the words of a plain text that are hyphenated at line ends."""
    if not re.search(r"-[ \t]*\n", text):
        return text
    known = set(text.split())

    def join(found: re.Match[str]) -> str:
        # Before a capital, a hyphen at a line's end is as likely to end an entry of a list or a receipt.
        rejoined = rejoin(found[1] + "-", found[2], known) if found[2][0].islower() else None
        return "".join(rejoined) + found[2] if rejoined else found[0]

    return _BROKEN_WORD.sub(join, text)
