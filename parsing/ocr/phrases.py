"""Finds the phrases of a page by their ink, and cuts each out to be read alone.

Tesseract's own search for lines skips print of double height, and takes a dashed rule for part of a line.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from PIL import ImageChops, ImageFilter, ImageOps
from PIL.Image import Image, Resampling

from parsing.ocr.cleaning import grown, ink_shade, unbroken

Area = tuple[int, int, int, int]  # left, top, right, bottom, in pixels

MARGIN = 12
_MOST_CUTS = 8


def find_phrases(image: Image, usual: float) -> tuple[list[Area], Image]:
    """The phrases, and the page without its dotted leaders. `usual` is the height of its usual word."""
    soft = image.filter(ImageFilter.GaussianBlur(usual / 30))
    limit = min((ink_shade(soft) + 2 * 250) / 3, 230)
    ink = soft.point(lambda shade: 255 if shade < limit else 0)
    # What is left of the paper's edge would tie all lines together.
    ink = ImageChops.subtract(ink, grown(unbroken(grown(ink, 1, 0), 0, round(1.5 * usual)), 2, round(usual)))
    areas = list(_cut(ink, (0, 0, *image.size), usual, _MOST_CUTS))
    plain = image.copy()
    for area in areas:
        for leader in _leaders(ink, area, usual):
            plain.paste(255, leader)
    # The faint rims of letters are not counted as ink.
    rim = round(usual / 16)
    return [
        (
            max(0, left - 2 * rim),
            max(0, top - rim),
            min(image.width, right + 2 * rim),
            min(image.height, bottom + rim),
        )
        for left, top, right, bottom in areas
    ], plain


def cut_out(image: Image, area: Area, size: tuple[int, int], blur: float) -> Image:
    """In full contrast whatever the rest of the page has, and with a white margin."""
    piece = image.crop(area).resize(size, Resampling.LANCZOS).filter(ImageFilter.GaussianBlur(blur))
    return ImageOps.expand(ImageOps.autocontrast(piece, cutoff=(2, 30)), MARGIN, fill=255)


def _cut(ink: Image, area: Area, usual: float, cuts: int) -> Iterator[Area]:
    """Cuts across and down in turn, so that a slanted line comes apart into level phrases."""
    left, top, right, bottom = area
    if bottom - top < usual * 0.55 or right - left < usual * 0.3:
        return
    piece = ink.crop(area)
    columns, rows = piece.getprojection()
    parts = [(left, top + start, right, top + end) for start, end in _stretches(rows, 1)]
    if parts == [area]:
        parts = [(left + start, top, left + end, bottom) for start, end in _stretches(columns, 1.6 * usual)]
    if parts == [area] and bottom - top > 1.3 * usual and (valley := _valley(piece)):
        parts = [(left, top, right, top + valley), (left, top + valley + 1, right, bottom)]
    if parts != [area] and cuts:
        for part in parts:
            yield from _cut(ink, part, usual, cuts - 1)
    elif bottom - top < 3 * usual:
        yield area


def _leaders(ink: Image, area: Area, usual: float) -> Iterator[Area]:
    """Where a phrase has nothing but dots on its base line for several letters' width."""
    left, top, right, bottom = area
    if bottom - top > 1.3 * usual:
        return
    columns, _ = ink.crop((left, top, right, top + (bottom - top) * 3 // 5)).getprojection()
    for start, end in _stretches([not column for column in columns], 1):
        if end - start > 1.6 * usual:
            yield left + start + 1, top, left + end - 1, bottom


def _stretches(inked: Sequence[int], gap: float) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    start = 0
    for has_ink, run in groupby(inked):
        end = start + len(list(run))
        if has_ink and found and start - found[-1][1] < gap:
            found[-1] = found[-1][0], end
        elif has_ink:
            found.append((start, end))
        start = end
    return found


def _valley(piece: Image) -> int:
    """The row at which two lines, or a line and a rule, barely touch; 0 if there is none."""
    shares = piece.resize((1, piece.height), Resampling.BOX).tobytes()
    above, below = list(accumulate(shares, max)), list(accumulate(shares[::-1], max))[::-1]
    depth, row = min(((share + 1) / (min(above[at], below[at]) + 1), at) for at, share in enumerate(shares))
    return row if depth < 0.25 else 0
