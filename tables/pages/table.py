"""A saved table's page."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from tables.results.sheets import Sheet, sheet_view
from tenants.middleware import MemberRequest


@require_GET
@sheet_view()
def page(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    return render(request, "tables/table.html", {"sheet": sheet, "table": sheet.saved})
