"""Reads a picture of a page with Tesseract, into a sheet of words for the layout and table finder."""

import io
import os
import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from parsing.document import Box
from parsing.layout.geometry import Sheet, Token
from parsing.ocr.program import LANGUAGES, find_tesseract
from parsing.ocr.readings import Line, Mode, Word, better_of, mean_confidence, middle_of, with_whole_numbers
from parsing.unicode import normalise

if TYPE_CHECKING:
    from PIL.Image import Image

# For one file. It ends before the import's own limit, so that the pages read so far are kept.
MAX_SECONDS = 480
MAX_PIXELS = 12_000_000
_SIZE = 10.0  # The usual line of a sheet is scaled to this many points.
_DOUBTFUL, _CLEAR = 60, 88  # per cent of confidence
_BEST_HEIGHT = 30  # of a word, in pixels


class Scanner:
    """Serves one file. `locate` gives Tesseract's path or "", and is asked only when a page needs it."""

    def __init__(self, locate: Callable[[], str] | None = None) -> None:
        self.unavailable = False
        self._locate = locate or find_tesseract
        self._deadline = time.monotonic() + MAX_SECONDS

    @property
    def can_read(self) -> bool:
        return not self.unavailable and time.monotonic() < self._deadline

    def read(self, image: "Image", number: int) -> Sheet | None:
        """`image` is grey and shows the page as it is displayed. None if it has no text to be read."""
        if not self.can_read or _is_blank(image):
            return None
        program = self._locate()
        if not program:
            self.unavailable = True
            return None
        from parsing.ocr.cleaning import cleaned
        from parsing.ocr.rereading import reread

        image = cleaned(image)
        lines, turn = self._lines(program, image), 0
        if _confidence(lines) < _DOUBTFUL and (angle := self._angle(program, image)):
            turned = image.rotate(-angle, expand=True)
            if _confidence(again := self._lines(program, turned)) > _confidence(lines):
                lines, image, turn = again, turned, angle
        if _confidence(lines) < _CLEAR:
            lines = better_of(lines, self._second_reading(program, image, lines))
        # A photograph gives a few letters of no confidence.
        if _confidence(lines) < 40:
            return None
        lines = reread(image, lines, partial(self._phrases, program))
        return _sheet(lines, image.size, turn, number)

    def _second_reading(self, program: str, image: "Image", lines: list[Line]) -> list[Line]:
        from parsing.ocr.cleaning import strengthened
        from parsing.ocr.rereading import usual_height

        scale = _BEST_HEIGHT / (usual_height(lines) or _BEST_HEIGHT)
        scale = min(max(scale, 0.3), 4, (MAX_PIXELS / image.width / image.height) ** 0.5)
        return self._lines(program, strengthened(image, scale), scale)

    def _run(self, program: str, images: "list[Image]", *options: str) -> str:
        picture = io.BytesIO()
        images[0].save(picture, "TIFF", save_all=True, append_images=images[1:])
        # Its threads cost more than they save, and the workers use every core already.
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
        if (data := Path(program).parent.parent / "share" / "tessdata").joinpath("deu.traineddata").exists():
            environment.setdefault("TESSDATA_PREFIX", str(data))
        try:
            done = subprocess.run(
                [program, "stdin", "stdout", "--dpi", "300", *options],
                input=picture.getvalue(),
                capture_output=True,
                env=environment,
                timeout=max(1, self._deadline - time.monotonic()),
                check=False,
            )
        except subprocess.TimeoutExpired:
            return ""
        except OSError:
            self.unavailable = True
            return ""
        return done.stdout.decode(errors="replace")

    def _angle(self, program: str, image: "Image") -> int:
        report = self._run(program, [image], "--psm", "0", "-c", "min_characters_to_try=10")
        found = re.search(r"Rotate: (\d+)", report)
        return int(found[1]) if found else 0

    def _lines(self, program: str, image: "Image", scale: float = 1) -> list[Line]:
        # Taken as one block, a row stays one line. Tesseract's own layout drops lone figures of tables.
        return list(self._recognised(program, [image], Mode.BLOCK, scale).values())

    def _phrases(self, program: str, images: "list[Image]", mode: Mode) -> list[Line]:
        found = {place[0]: line for place, line in self._recognised(program, images, mode).items()}
        return [found.get(str(number + 1), []) for number in range(len(images))]

    def _recognised(
        self, program: str, images: "list[Image]", mode: Mode, scale: float = 1
    ) -> dict[tuple[str, ...], Line]:
        """The lines by picture, block, paragraph and number."""
        options = "-l", "+".join(LANGUAGES), "--psm", mode, "-c", "tessedit_create_tsv=1"
        lines: dict[tuple[str, ...], Line] = {}
        for entry in self._run(program, images, *options).split("\n"):
            fields = entry.split("\t")
            if len(fields) == 12 and fields[0] == "5" and (text := "".join(normalise(fields[11]).split())):
                left, top, width, height = (round(int(field) / scale) for field in fields[6:10])
                word = Word(text, left, top, width, max(height, 1), float(fields[10]))
                if not _is_noise(word):
                    lines.setdefault(tuple(fields[1:5]), []).append(word)
        return {place: with_whole_numbers(line) for place, line in lines.items()}


def _is_noise(word: Word) -> bool:
    """Specks and handwriting come out as signs."""
    letters = sum(map(str.isalnum, word.text))
    return word.confidence < _DOUBTFUL and letters <= 2 and 2 * letters < len(word.text)


def _is_blank(image: "Image") -> bool:
    shades = [shade for shade, count in enumerate(image.histogram()) if count]
    return shades[-1] - shades[0] < 30


def _confidence(lines: list[Line]) -> float:
    words = [word for line in lines for word in line]
    if not any(word.confidence >= _DOUBTFUL and len(word.text) > 2 for word in words):
        return 0
    return mean_confidence(words)


def _sheet(lines: list[Line], size: tuple[int, int], turn: int, number: int) -> Sheet:
    """The words of a line get one height, so that a slanted scan still has level lines."""
    heights = [median(word.height for word in line) / 0.75 for line in lines]
    usual = median(height for height, line in zip(heights, lines, strict=True) for _ in line)
    scale = _SIZE / usual
    tokens: list[Token] = []
    for line, height in zip(lines, heights, strict=True):
        half = (height if height > 1.5 * usual else usual) * scale / 2
        middle = middle_of(line) * scale
        pitch = sum(word.width for word in line) / sum(len(word.text) for word in line) * scale
        for at, word in enumerate(line):
            left, right = word.left * scale, (word.left + word.width) * scale
            # A till's or a typewriter's space is as wide as a letter, and is still no gap between columns.
            if at and 0.8 * half < left - tokens[-1].right < 1.7 * pitch:
                tokens[-1].right = left - 0.8 * half
            box = _box(word, size, turn)
            tokens.append(Token(word.text, left, middle - half, right, middle + half, page=number, box=box))
            tokens[-1].doubtful = word.doubtful
    return Sheet(number, size[0] * scale, size[1] * scale, tokens)


def _box(word: Word, size: tuple[int, int], turn: int) -> Box:
    """On the page as it is displayed, which was turned clockwise by `turn` degrees to be read."""
    left, right = word.left / size[0], (word.left + word.width) / size[0]
    top, bottom = word.top / size[1], (word.top + word.height) / size[1]
    for _ in range(turn // 90):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    return left, top, right, bottom
