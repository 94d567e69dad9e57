"""A file that is to be read, with what the formats need to recognise it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from knowledge.formats.encoding import decode, is_text
from knowledge.formats.errors import Unreadable
from knowledge.formats.ocr.scanner import Scanner
from knowledge.formats.zipped import Allowance

# A document's text is held in memory twice over while it is read. This much is about 60,000 printed pages.
MAX_TEXT_BYTES = 200 * 1024 * 1024


@dataclass
class Source:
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
        return decode(self.head, partial=True) if is_text(self.head) else None

    def text(self, declared: str | None = None) -> str:
        if self.path.stat().st_size > MAX_TEXT_BYTES:
            raise Unreadable("too_large", f"{MAX_TEXT_BYTES // 2**20} MB")
        return decode(self.path.read_bytes(), declared=declared)
