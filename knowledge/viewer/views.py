"""The viewer's routes. Each checks current permissions."""

import re
from collections.abc import Callable

from django.http import HttpResponse, HttpResponseNotModified
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.viewer.html import render_viewer
from knowledge.viewer.images import check_page, draw_page
from tenants.errors import NotAvailable
from tenants.middleware import MemberRequest, member_view
from tenants.models import Member

# Finds a document that a member may view without a grant. `config.urls` passes it to the views.
Shared = Callable[[Member, int], Document | None]


def _document(member: Member, document_id: int, shared: Shared) -> Document:
    try:
        return Scope.for_member(member).document(document_id)
    except NotAvailable:
        if document := shared(member, document_id):
            return document
        raise


def _number(request: MemberRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if re.fullmatch(r"[0-9]{1,12}", text) else None


@never_cache
@require_GET
@member_view
def show(request: MemberRequest, document_id: int, shared: Shared) -> HttpResponse:
    document = _document(request.member, document_id, shared)
    matches = (re.fullmatch(r"([0-9]{1,12})-([0-9]{1,12})", text) for text in request.GET.getlist("span"))
    spans = [(int(match[1]), int(match[2])) for match in matches if match]
    at, page = _number(request, "at"), _number(request, "page")
    viewer = render_viewer(document, spans, at=at, page=page, as_text="text" in request.GET)
    if "text/html" in request.headers.get("Accept", "") and "HX-Request" not in request.headers:
        # Somebody has followed a link from another program.
        return render(request, "viewer/page.html", {"document": document, "viewer": viewer})
    return HttpResponse(viewer)


@require_GET
@member_view
def page_image(request: MemberRequest, document_id: int, number: int, shared: Shared) -> HttpResponse:
    """The browser may cache the image but must revalidate it, so that revoking access takes effect."""
    document = _document(request.member, document_id, shared)
    check_page(document, number)
    headers = {"ETag": f'"{document.content_id}-{number}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return HttpResponseNotModified(headers=headers)
    return HttpResponse(draw_page(document, number), "image/png", headers=headers)
