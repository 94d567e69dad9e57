"""Text recognition for the pictures of one file, within a time limit."""

import ctypes
import time
from typing import TYPE_CHECKING

from parsing.layout.geometry import Sheet

if TYPE_CHECKING:
    from PIL.Image import Image

# It ends before the import's own limit, so that the pages read so far are kept.
MAX_SECONDS = 480
MAX_PIXELS = 12_000_000


class Scanner:
    def __init__(self) -> None:
        self._deadline = time.monotonic() + MAX_SECONDS

    @property
    def can_read(self) -> bool:
        return time.monotonic() < self._deadline

    def read(self, image: "Image", number: int) -> tuple[Sheet, int] | None:
        """The words of a grey picture, and the quarter turns clockwise that put it upright."""
        shades = [shade for shade, count in enumerate(image.histogram()) if count]
        if not self.can_read or shades[-1] - shades[0] < 30:
            return None
        from parsing.ocr.page import read_page  # Slow to import, and most files have no scan.

        found = read_page(image, number)
        # glibc would keep the networks' working memory, and a child process of that size is not used again.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        return found
