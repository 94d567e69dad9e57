"""The routes behind a table: its rows and exports."""

from contextlib import nullcontext
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from agents.downloads import attachment
from agents.threads import own_message
from knowledge.scope import Scope, not_available
from tables.results.access import audit_details
from tables.results.as_html import render_answer
from tables.results.delimited import as_clipboard_text
from tables.results.exports import MEDIA_TYPES, export
from tables.results.loader import load_table, table_of
from tables.results.models import Role
from tables.results.paging import iter_rows
from tables.results.render_queue import unasked_refreshes
from tables.results.sheets import Sheet, formats_for, sheet_view
from tables.results.sort_filter import Arrangement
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
def download(request: MemberRequest, sheet: Sheet, form: str) -> HttpResponse:
    findings = sheet.findings
    loaded = table_of(findings) if sheet.saved else load_table(findings.chat_answer.run, findings.scope)
    if loaded is None or form not in ("csv", "xlsx", "json"):
        raise not_available(form)
    data = export(loaded, form, sheet.formats)
    audit(
        request.member, "table.exported", **audit_details(findings), format=form, rows=len(loaded.kept_rows)
    )
    title = sheet.saved.title if sheet.saved else loaded.request
    stem = slugify(title, allow_unicode=True)[:60].strip("-") or "auslese"
    name = f"{stem}-{timezone.localdate()}.{form}"
    return attachment(data, MEDIA_TYPES[form], name)


@require_POST
@sheet_view(post=Role.READER)
def copy(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """The rows as they are sorted and filtered, for the clipboard."""
    loaded, formats = table_of(sheet.findings), sheet.formats
    rows = [
        row
        for row in iter_rows(sheet.findings, Arrangement.from_query(request.GET), formats)
        if not row.rejected
    ]
    audit(
        request.member, "table.exported", **audit_details(sheet.findings), format="clipboard", rows=len(rows)
    )
    done = _("Copied to the clipboard. Rows: %(count)s.") % {"count": len(rows)}
    return JsonResponse({"text": as_clipboard_text(loaded, rows, formats), "done": done})
