"""Tells text from other bytes, and its encoding, by looking."""

import codecs
import re
from contextlib import suppress

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY = (
    b"PK\x03\x04",
    b"\xd0\xcf\x11\xe0",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"II*\0",
    b"MM\0*",
    b"\x1f\x8b",
)
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_WESTERN = ("cp1252", "iso8859-15", "cp850", "mac-roman")
_USUAL = frozenset("äöüÄÖÜßéèêëàâçîïôùûœáíóúñãõåøæÉ€£§°²³µ„“”‘’–—…«»•×©®½·\u00a0")


def is_text(head: bytes) -> bool:
    if head.startswith(_BINARY):
        return False
    if _wide_or_marked(head):
        return True
    # NUL bytes at the end are padding, and a few elsewhere are left by old exports.
    body = head.rstrip(b"\0")
    return (
        bool(body)
        and len(_CONTROL.findall(body)) <= 1 + len(body) / 100
        and body.count(0) <= 2 + len(body) / 8
    )


def decode(data: bytes, *, partial: bool = False, declared: str | None = None) -> str:
    """`partial` says that the bytes may stop in the middle of a character.

    A `declared` encoding is often wrong, so it counts only for bytes that are not UTF-8.
    """
    if declared and "2022" in declared:  # These use seven bits, and would pass for UTF-8.
        with suppress(LookupError, ValueError):
            return data.decode(declared)
    if encoding := _wide_or_marked(data):
        return data.decode(encoding, "replace")
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(data, final=not partial)
    except UnicodeDecodeError:
        pass
    if declared and not declared.lower().startswith("utf"):
        with suppress(LookupError, ValueError):
            return data.decode("cp1252" if codecs.lookup(declared).name == "iso8859-1" else declared)
    return data.decode(encoding_of(data), "replace")


def encoding_of(data: bytes) -> str:
    """A few broken characters among many good ones leave a text UTF-8."""
    if encoding := _wide_or_marked(data):
        return encoding
    lenient = data.decode("utf-8", "replace")
    broken = lenient.count("\ufffd")
    if not broken or len(lenient) - len(lenient.encode("ascii", "ignore")) > 3 * broken:
        return "utf-8"
    return _legacy_encoding(data)


def _wide_or_marked(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:4096]
    even, odd, half = sample[::2].count(0), sample[1::2].count(0), len(sample) / 2
    if max(even, odd) > 0.6 * half and min(even, odd) < 0.05 * half:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy_encoding(data: bytes) -> str:
    """Statistical detectors take short German texts for Baltic ones, so the Western encodings go first."""
    high = data.translate(None, bytes(range(128)))[:20000]

    def usual(encoding: str) -> float:
        return sum(letter in _USUAL for letter in high.decode(encoding, "replace")) / len(high)

    best = max(_WESTERN, key=usual)
    if usual(best) >= 0.8 and len(high) < 0.3 * len(data):
        return best
    from charset_normalizer import from_bytes  # Slow to import, and rarely needed.

    guess = from_bytes(data[:500_000]).best() if len(high) > 20 else None
    return guess.encoding if guess else best
