"""The routes behind a table: its rows and exports."""

from contextlib import nullcontext
from dataclasses import replace
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from agents.threads import own_message
from knowledge.scope import Scope, not_available
from tables.results.access import audit_details
from tables.results.as_html import render_answer
from tables.results.delimited import as_clipboard_text
from tables.results.exports import download_of
from tables.results.models import Role
from tables.results.render_queue import unasked_refreshes
from tables.results.sheets import Sheet, formats_for, sheet_view
from tables.results.sort_filter import Arrangement
from tables.results.stored_listing import current_listing
from tenants.audit import audit
from tenants.middleware import MemberRequest, member_view


@never_cache
@require_GET
@member_view
def table(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """`gently` marks an automatic refresh."""
    with unasked_refreshes.take() if "gently" in request.GET else nullcontext():
        message, scope = own_message(request.member, run_id), Scope.for_member(request.member)
        return HttpResponse(render_answer(message, scope, request.GET, formats_for(request)))


@require_GET
@sheet_view()
def download(request: MemberRequest, sheet: Sheet, form: str) -> HttpResponseBase:
    findings = sheet.findings
    if form not in ("csv", "xlsx", "json"):
        raise not_available(form)
    listing = current_listing(replace(findings, so_far=True))
    audit(request.member, "table.exported", **audit_details(findings), format=form, rows=listing.kept)
    title = sheet.saved.title if sheet.saved else listing.request
    stem = slugify(title, allow_unicode=True)[:60].strip("-") or "auslese"
    return download_of(listing, form, sheet.formats, f"{stem}-{timezone.localdate()}.{form}")


@require_POST
@sheet_view(post=Role.READER)
def copy(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """The rows as they are sorted and filtered, for the clipboard."""
    listing = current_listing(sheet.findings, Arrangement.from_query(request.GET), sheet.formats)
    audit(
        request.member,
        "table.exported",
        **audit_details(sheet.findings),
        format="clipboard",
        rows=listing.kept,
    )
    done = _("Copied to the clipboard. Rows: %(count)s.") % {"count": listing.kept}
    return JsonResponse({"text": as_clipboard_text(listing, sheet.formats), "done": done})
