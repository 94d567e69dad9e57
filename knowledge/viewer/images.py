"""Page images, drawn in a limited child process: a hostile file must not take the web server down."""

import threading

from django.utils.translation import gettext as _

from host.limited import LimitError, run_limited
from jobs.slots import release_connection
from knowledge.contents import local_file, parsed
from knowledge.models import Document
from knowledge.scope import not_available
from knowledge.viewer.html import has_images
from parsing.document import Attachment
from parsing.errors import Unreadable
from tenants.errors import Refusal

WIDTH = 1500
SECONDS = 20
MEMORY_BYTES = 1_000_000_000
# Limits concurrent renders: each needs a process, and holding an arrow key requests many.
_at_once = threading.BoundedSemaphore(2)


def check_page(document: Document, number: int) -> Attachment | None:
    """Gives the attachment of a mail that the page belongs to."""
    if 1 <= number <= document.content.pages:
        if has_images(document.content):
            return None
        if attachment := parsed(document).attachment_at(number):
            return attachment
    raise not_available(number)


def draw_page(document: Document, number: int) -> bytes:
    """A PNG of a page of a document that came from a scope."""
    target, place = "parsing.page_images:page_image", [number]
    if attachment := check_page(document, number):
        target = "parsing.page_images:attachment_image"
        place = [attachment.index, number - attachment.first_page + 1]
    release_connection()
    try:
        with _at_once, local_file(document.content) as path:
            image: bytes = run_limited(
                target, path, *place, WIDTH, seconds=SECONDS, memory_bytes=MEMORY_BYTES
            )
    except (LimitError, Unreadable, RuntimeError) as error:
        raise Refusal(_("This page cannot be drawn. Its text can still be shown.")) from error
    return image
