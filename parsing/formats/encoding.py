"""Turns bytes into text."""

import codecs
from contextlib import suppress

import chardet

# Each further code page makes short German files likelier to be misread: "à" decides for Cyrillic.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1250", "cp850", "mac-roman"),
)
# A Windows-1252 file with few special letters scores about as well in the rarer code pages.
_WEIGHTS: dict[str | None, float] = {"cp1250": 0.75, "cp850": 0.75, "mac-roman": 0.75}


def encoding_of(data: bytes) -> str:
    """All bytes count, since the first umlaut may stand in the last row."""
    found = chardet.detect_all(
        data, ignore_threshold=True, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    best = max(found, key=lambda one: one["confidence"] * _WEIGHTS.get(one["encoding"], 1))
    return best["encoding"] or "cp1252"


def decode(data: bytes, *, declared: str | None = None) -> str:
    """What a mail or a web page has `declared` is often wrong, so it yields to Unicode."""
    encoding = encoding_of(data)
    # ISO 2022 uses seven bits, and passes for anything.
    if declared and ("2022" in declared or "utf" not in (encoding + declared).lower()):
        with suppress(LookupError, ValueError):
            return data.decode("cp1252" if codecs.lookup(declared).name == "iso8859-1" else declared)
    return data.decode(encoding, "replace")
