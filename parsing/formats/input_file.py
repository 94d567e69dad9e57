"""A file that is to be read, with what the formats need to recognise it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from parsing.errors import Unreadable
from parsing.formats.encoding import decode
from parsing.formats.zipped import Allowance
from parsing.ocr.scanner import Scanner

# A document's text is held in memory twice over while it is read. This much is about 60,000 printed pages.
MAX_TEXT_BYTES = 200 * 1024 * 1024
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
# An archive or a picture can hold enough plain text to pass for it.
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")


@dataclass
class InputFile:
    path: Path
    name: str
    # A file shares these two with the files inside it, which lie `depth` levels down.
    scanner: Scanner = field(default_factory=Scanner)
    allowance: Allowance = field(default_factory=Allowance)
    depth: int = 0

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(16384)

    @cached_property
    def opening(self) -> str | None:
        """How the text begins, or None if the file is no text."""
        # NUL bytes at the end are padding, and a few elsewhere are left by old exports.
        text = "" if self.head.startswith(_BINARY) else decode(self.head).rstrip("\0")
        is_text = len(_CONTROL.findall(text)) <= 1 + len(text) / 100 and text.count("\0") <= 2 + len(text) / 8
        return text if text and is_text else None

    def check_length(self) -> None:
        if self.path.stat().st_size > MAX_TEXT_BYTES:
            raise Unreadable("too_large", f"{MAX_TEXT_BYTES // 2**20} MB")

    def text(self, declared: str | None = None) -> str:
        self.check_length()
        return decode(self.path.read_bytes(), declared=declared)
