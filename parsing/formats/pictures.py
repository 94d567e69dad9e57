"""Pictures inside a document, such as a pasted scan or table, as further pages."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from parsing.builder import Builder
from parsing.document import Box, ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.images import displayed, opened_image, recognised
from parsing.layout.page_writer import write_sheets
from parsing.ocr.scanner import Scanner


class Picture(NamedTuple):
    name: str
    load: Callable[[], bytes]
    shown: Box = (0, 0, 1, 1)  # what cropping leaves of it


def is_logo(width: float, height: float) -> bool:
    """By its size on the page in centimetres, which is 0 where the file does not say."""
    return width * height > 0 and ((width < 7 and height < 7) or height < 0.8)


def with_pictures(doc: ParsedDocument, pictures: list[Picture], scanner: Scanner) -> ParsedDocument:
    """One that cannot be read keeps its name on a page that is marked unread. A photograph adds nothing."""
    if not pictures:
        return doc
    builder, has_text = Builder(doc.media_type), bool(doc.text.strip())
    if has_text:
        builder.append(doc, "")
    for picture in pictures:
        try:
            found = _read(picture, scanner)
        except (Unreadable, ValueError):
            builder.new_page(unread=True)
            builder.heading(picture.name if has_text else "", 1)
        else:
            if found:
                builder.append(found, "")
    if builder.is_empty:
        raise Unreadable("no_text")
    return replace(builder.finish(), metadata=doc.metadata)


def _read(picture: Picture, scanner: Scanner) -> ParsedDocument | None:
    if not scanner.can_read:
        raise Unreadable("no_text")
    with opened_image(io.BytesIO(picture.load())) as image:
        page = displayed(image, 1)
    left, top, right, bottom = picture.shown
    sheet = recognised(
        page.crop((left * page.width, top * page.height, right * page.width, bottom * page.height)),
        1,
        scanner,
    )
    if not sheet:
        return None
    builder = Builder("")
    write_sheets([sheet], builder)
    return builder.finish()
