"""The viewer as HTML. Whoever cites a document calls `render_viewer`, or links to `viewer_url`."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString

from knowledge.contents import parsed
from knowledge.failures import failure_of
from knowledge.models import Content, Document
from knowledge.viewer.excerpts import Span, excerpt
from parsing.document import ParsedDocument, has_page_images
from parsing.page_images import boxes

MOST_SPANS = 40
# A highlight's margin, in percent of the page.
_MARGIN = 0.25


def has_images(content: Content) -> bool:
    return has_page_images(content.media_type)


def viewer_url(document_id: int, spans: Sequence[Span] = (), **query: object) -> str:
    pairs = [*(("span", f"{start}-{end}") for start, end in spans[:MOST_SPANS]), *query.items()]
    return f"{reverse('viewer:show', args=[document_id])}?{urlencode(pairs)}"


def render_viewer(
    document: Document,
    spans: Sequence[Span] = (),
    *,
    at: int | None = None,
    page: int | None = None,
    as_text: bool = False,
) -> SafeString:
    """Highlights the spans of a document that came from a scope.

    It opens at `page`, else at the offset `at`, else at the first span.
    """
    context: dict[str, Any] = {"document": document, "failure": failure_of(document.content)}
    if document.content.state == Content.State.READY and not document.content.dataset:
        spans = spans[:MOST_SPANS]
        with_images = has_images(document.content)
        form = parsed(document, words=with_images and not as_text)
        at = min(at if at is not None else spans[0][0] if spans else 0, len(form.text))
        if form.attachments:
            if page is not None:
                at = form.pages[min(max(page, 1), len(form.pages)) - 1].start
            with_images = form.attachment_at(page or form.page_at(at)) is not None
            form = parsed(document, words=with_images and not as_text)
        context["url"] = viewer_url(document.pk, spans)
        if with_images and not as_text:
            context |= _page(document, form, spans, at, page)
        else:
            context |= {"excerpt": excerpt(form, spans, at), "image_at": str(at) if with_images else ""}
    return render_to_string("viewer/viewer.html", context)


def _page(
    document: Document, form: ParsedDocument, spans: Sequence[Span], at: int, page: int | None
) -> dict[str, Any]:
    if page is None:
        # A word's own page is the better guide: a row may run over a page break.
        page = next((number for number, _ in boxes(form, at, at + 1)), form.page_at(at))
    else:
        page = min(max(page, 1), len(form.pages))
        at = form.pages[page - 1].start
    marks, other_pages = [], set()
    for start, end in spans:
        for number, (left, top, right, bottom) in boxes(form, start, end):
            if number != page:
                other_pages.add(number)
                continue
            corner = (left * 100 - _MARGIN, top * 100 - _MARGIN / 2)
            sizes = (*corner, (right - left) * 100 + 2 * _MARGIN, (bottom - top) * 100 + _MARGIN)
            marks.append({"box": [f"{size:.2f}%" for size in sizes], "current": start <= at < end})
    near = next((box for number, box in boxes(form, at, at + 1) if number == page), None)
    return {
        "page": page,
        "pages": len(form.pages),
        "image": reverse("viewer:page_image", args=[document.pk, page]),
        "marks": marks,
        "near": near and [f"{size * 100:.2f}%" for size in near[:2]],
        "other_pages": sorted(other_pages)[:8],
        "text_at": str(at),
    }
