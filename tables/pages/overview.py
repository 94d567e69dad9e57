"""The list of a member's tables."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from tables.results.access import tables_for
from tenants.middleware import MemberRequest, member_view


@require_GET
@member_view
def overview(request: MemberRequest) -> HttpResponse:
    return render(request, "tables/list.html", {"tables": tables_for(request.member).order_by("title")})
