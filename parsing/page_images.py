"""Shows where something stands: a page as an image, and the boxes of a span of text."""

import io
from bisect import bisect_right
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

from parsing.document import Box, ParsedDocument
from parsing.formats.images import displayed, is_image, opened_image, page_count
from parsing.formats.pdf.loader import opened

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 4000


def page_image(path: str, number: int, width: int) -> bytes:
    """A page of a PDF or an image file as a PNG. Raises IndexError for a page that it does not have."""
    with Path(path).open("rb") as file:
        draw = _picture if is_image(file.read(16)) else _pdf_page
    png = io.BytesIO()
    draw(path, number, min(max(width, 16), MAX_SIDE)).save(png, "PNG", compress_level=3)
    return png.getvalue()


def attachment_image(path: str, index: int, number: int, width: int) -> bytes:
    """The same for a page of a mail's attachment, counted from that attachment's first."""
    import olefile

    from parsing.formats.mail import eml, msg

    if olefile.isOleFile(path):
        with olefile.OleFileIO(path) as storage:
            letters = msg.letters_in(storage)
    else:
        letters = [eml.letter_in(Path(path))]
    _, write = [attachment for letter in letters for attachment in letter.attachments][index]
    with NamedTemporaryFile() as file:
        write(file)
        file.flush()
        return page_image(file.name, number, width)


def _picture(path: str, number: int, width: int) -> "Image":
    with opened_image(path) as image:
        if not 1 <= number <= page_count(image):
            raise IndexError(f"There is no page {number}.")
        page = displayed(image, number)
    page.thumbnail((width, 2 * MAX_SIDE))
    page.info.clear()
    return page


def _pdf_page(path: str, number: int, width: int) -> "Image":
    with opened(path) as pdf:
        if not 1 <= number <= len(pdf):
            raise IndexError(f"There is no page {number}.")
        page = pdf[number - 1]
        page_width, page_height = page.get_size()
        # The renderer rounds up, hence the hair less.
        scale = min((width - 0.01) / page_width, 2 * MAX_SIDE / page_height)
        image: Image = page.render(scale=scale).to_pil().copy()
    return image


def boxes(doc: ParsedDocument, start: int, end: int) -> list[tuple[int, Box]]:
    """The boxes of the words that `text[start:end]` touches; neighbours in a line share one."""
    found: list[tuple[int, Box]] = []
    if start >= end:
        return found
    for index in range(bisect_right(doc.words, start, key=lambda word: word.end), len(doc.words)):
        word = doc.words[index]
        if word.start >= end:
            break
        if found and found[-1][0] == word.page and _follows(found[-1][1], word.box):
            left, top, _, bottom = found[-1][1]
            found[-1] = word.page, (left, min(top, word.box[1]), word.box[2], max(bottom, word.box[3]))
        else:
            found.append((word.page, word.box))
    return found


def _follows(box: Box, following: Box) -> bool:
    height = box[3] - box[1]
    return abs(following[1] - box[1]) < height / 2 and -height / 4 <= following[0] - box[2] < 1.5 * height
