"""Image files as scanned pages. Only a TIFF has several."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile
from parsing.formats.pdf.reader import MAX_PAGES
from parsing.layout.geometry import Sheet
from parsing.layout.page_writer import write_sheets
from parsing.ocr.scanner import MAX_PIXELS, Scanner

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_MEGAPIXELS = 120
_MARKS = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0", re.DOTALL)
_KINDS = ("PNG", "JPEG", "GIF", "TIFF", "WEBP", "BMP")


def is_image(head: bytes) -> bool:
    return bool(_MARKS.match(head))


def recognises(source: InputFile) -> bool:
    return is_image(source.head)


def read(source: InputFile) -> ParsedDocument:
    with opened_image(str(source.path)) as image:
        builder = Builder(f"image/{(image.format or '').lower().replace('mpo', 'jpeg')}")
        if (count := page_count(image)) > MAX_PAGES:
            raise Unreadable("too_many_pages", str(MAX_PAGES))
        write_sheets((_sheet(image, number, source) for number in range(1, count + 1)), builder)
    return builder.finish()


@contextmanager
def opened_image(file: str | IO[bytes]) -> Iterator["Image"]:
    from PIL import Image

    with _refusing():
        image = Image.open(file, formats=_KINDS)
    with image:
        yield image


@contextmanager
def _refusing() -> Iterator[None]:
    from PIL.Image import DecompressionBombError

    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except DecompressionBombError as error:
        raise Unreadable("too_many_pixels", str(MAX_MEGAPIXELS)) from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        raise Unreadable("damaged") from error


def page_count(image: "Image") -> int:
    with _refusing():
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def displayed(image: "Image", number: int) -> "Image":
    """A page in RGB: upright as its camera noted, on white, and with square pixels, which a fax lacks."""
    from PIL import Image, ImageOps

    with _refusing():
        if image.format == "TIFF":
            image.seek(number - 1)
        if image.width * image.height > MAX_MEGAPIXELS * 10**6:
            raise Unreadable("too_many_pixels", str(MAX_MEGAPIXELS))
        page = ImageOps.exif_transpose(image)
        if page.mode.startswith("I"):
            page = page.convert("I").point(lambda shade: shade / 256)
        if page.has_transparency_data:
            page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA"))
        page = page.convert("RGB")
        across, down = map(float, image.info.get("dpi", (1, 1)))
        if down and 1.5 < across / down < 2.5:
            page = page.resize((page.width, round(page.height * across / down)))
        return page


def recognised(page: "Image", number: int, scanner: Scanner) -> Sheet | None:
    from PIL.Image import Resampling

    scale = min(1, (MAX_PIXELS / max(1, page.width * page.height)) ** 0.5)
    size = max(1, round(page.width * scale)), max(1, round(page.height * scale))
    found = scanner.read(page.convert("L").resize(size, Resampling.LANCZOS), number)
    return found[0] if found else None


def _sheet(image: "Image", number: int, source: InputFile) -> Sheet:
    sheet = recognised(displayed(image, number), number, source.scanner) if source.scanner.can_read else None
    return sheet or Sheet(number, 1, 1, [], unread=True)
