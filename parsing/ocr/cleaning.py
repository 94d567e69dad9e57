"""Prepares a grey picture for Tesseract, which takes shadows for ink and a table's rules for letters."""

from bisect import bisect_left
from itertools import accumulate

from PIL import ImageChops, ImageFilter, ImageOps
from PIL.Image import Image, Resampling


def cleaned(image: Image) -> Image:
    if min(image.size) < 100:
        return image
    return _without_rules(_evenly_lit(image))


def strengthened(image: Image, scale: float) -> Image:
    """Resized, with the dots of a till's letters run together and faint ink made black."""
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image = image.resize(size, Resampling.LANCZOS).filter(ImageFilter.GaussianBlur(1))
    ink = min(ink_shade(image), 215)
    return image.point(lambda shade: min(255, max(0, (shade - ink) * 255 // (250 - ink))))


def ink_shade(image: Image) -> int:
    counts = list(accumulate(image.histogram()[:235]))
    return bisect_left(counts, counts[-1] / 4)


def _evenly_lit(image: Image) -> Image:
    small = image.reduce(max(1, min(image.size) // 100))
    paper = small.filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.BoxBlur(2))
    # Darker ground is a band with light text, not a shadow.
    shadow = paper.point(lambda shade: 255 - shade if shade > 110 else 0)
    return ImageOps.autocontrast(ImageChops.add(image, shadow.resize(image.size, Resampling.BILINEAR)))


def _without_rules(image: Image) -> Image:
    ink = image.point(lambda shade: 255 if shade < 190 else 0)
    reach, thick = max(40, min(image.size) // 55), max(3, min(image.size) // 400)
    rules = ImageChops.lighter(unbroken(ink, reach, 0), unbroken(ink, 0, reach))
    bands = grown(unbroken(ink, thick, thick), thick * 4, thick * 4)
    return ImageChops.lighter(image, grown(ImageChops.subtract(rules, bands), 1, 1))


def unbroken(ink: Image, across: int, down: int) -> Image:
    """The ink that runs on unbroken for this far to both sides."""
    middles = ink.filter(ImageFilter.BoxBlur((across, down))).point(lambda shade: 255 if shade > 253 else 0)
    return grown(middles, across, down)


def grown(mask: Image, across: int, down: int) -> Image:
    return mask.filter(ImageFilter.BoxBlur((across, down))).point(lambda shade: 255 if shade else 0)
