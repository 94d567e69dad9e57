"""Files inside a file, as further pages of its document: a mail's attachments, an archive's members."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from parsing.builder import Builder
from parsing.document import ParsedDocument, has_page_images
from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile
from parsing.formats.registry import read_source
from parsing.formats.zipped import check_depth, copy_member, members, opened_zip

# A file's name, and what writes its bytes.
Enclosure = tuple[str, Callable[[IO[bytes]], object]]


def finish_with(
    enclosures: list[Enclosure], builder: Builder, source: InputFile, *, shown: bool = False
) -> ParsedDocument:
    """One that cannot be read keeps its name on a page that is marked unread, so it is not lost silently.

    `shown` says that the viewer can take PDFs and pictures out of this kind of file again.
    """
    for index, (name, write) in enumerate(enclosures):
        try:
            check_depth(source.depth)
            with NamedTemporaryFile() as file:
                write(file)
                file.flush()
                doc = read_source(replace(source, path=Path(file.name), name=name, depth=source.depth + 1))
        except Unreadable as error:
            blank = Builder("application/octet-stream")
            blank.new_page(unread=error.code != "empty")
            doc = blank.finish()
        builder.append(doc, name, attachment=index if shown and has_page_images(doc.media_type) else None)
    return builder.finish()


def read_archive(source: InputFile) -> ParsedDocument:
    with source.path.open("rb") as file, opened_zip(file) as archive:
        found = members(archive, source.allowance)
        enclosures: list[Enclosure] = [(name, partial(copy_member, archive, info)) for name, info in found]
        return finish_with(enclosures, Builder("application/zip"), source)
