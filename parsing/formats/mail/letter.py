"""A mail in either format, and how it becomes a document."""

from dataclasses import dataclass, field
from datetime import datetime

import compressed_rtf

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.enclosures import Enclosure, finish_with
from parsing.formats.input_file import InputFile
from parsing.formats.plain import write_text
from parsing.formats.properties import as_metadata
from parsing.formats.rtf import write_rtf
from parsing.formats.web_page import write_html

# A smaller picture that is shown inside the text is a logo.
LOGO_BYTES = 60_000


@dataclass
class Letter:
    subject: str
    fields: dict[str, str]
    sent: datetime | None = None
    # Each with whether it is HTML.
    bodies: list[tuple[str, bool]] = field(default_factory=list)
    rtf: bytes = b""  # Outlook's compressed body, where it has no other
    attachments: list[Enclosure] = field(default_factory=list)

    def attach(self, name: str, data: bytes) -> None:
        self.attachments.append((name, lambda file: file.write(data)))


def as_document(letters: list[Letter], media_type: str, source: InputFile) -> ParsedDocument:
    builder = Builder(media_type)
    people = {name.lower(): value for name, value in letters[0].fields.items()}
    builder.metadata = as_metadata({"subject": letters[0].subject, **people, "date": letters[0].sent})
    for letter in letters:
        builder.new_page()
        builder.heading(letter.subject, 1)
        builder.paragraph("\n".join(f"{name}: {value}" for name, value in letter.fields.items() if value))
        for text, is_html in letter.bodies:
            (write_html if is_html else write_text)(text, builder)
        if letter.rtf:
            _write_compressed(letter.rtf, builder)
    attachments = [attachment for letter in letters for attachment in letter.attachments]
    source.allowance.take(0, len(attachments))
    return finish_with(attachments, builder, source, shown=True)


def _write_compressed(body: bytes, builder: Builder) -> None:
    """A damaged body does not keep the attachments from being read."""
    try:
        write_rtf(compressed_rtf.decompress(body), builder)
    except MemoryError:
        raise
    except Exception:  # The library raises nothing more specific.
        builder.new_page(unread=True)
