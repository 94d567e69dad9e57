"""The list of a member's tables, with their progress."""

from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from tables.following.status import status_of
from tables.matching.access import matches_for
from tables.pages.status import status_context
from tables.results.access import tables_for
from tables.results.paging import progress_of
from tables.results.sheets import Sheet, sheet_view
from tenants.middleware import MemberRequest, member_view


@require_GET
@member_view
def overview(request: MemberRequest) -> HttpResponse:
    tables = tables_for(request.member).select_related("owner__user").order_by(Lower("title"), "pk")
    matches = matches_for(request.member).order_by(Lower("title"), "pk")
    return render(request, "tables/list.html", {"tables": tables, "matches": matches})


@require_GET
@sheet_view()
def progress(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """Loaded for each table that comes into view, so that many large ones do not hold up the list."""
    context = status_context(progress_of(sheet.findings, request.member), status_of(sheet.findings))
    return render(request, "tables/counts.html", context | {"sheet": sheet, "links": True})
