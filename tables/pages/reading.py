"""What an editor asks of a saved table's reading: a retry, a new owner, or another source for a column."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST

from knowledge.form_input import go_to, text_in
from knowledge.scope import not_available
from tables.following import reading
from tables.results.access import table_for
from tables.results.loader import find_row
from tables.results.models import Role
from tables.results.sheets import Sheet, sheet_view
from tables.results.source_choices import Sources
from tenants.errors import Refusal
from tenants.middleware import MemberRequest


@require_POST
@sheet_view(post=Role.EDITOR)
def retry(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    reading.retry(actor=request.member, table=table_for(sheet.findings))
    return go_to(request, sheet.url)


@require_POST
@sheet_view(post=Role.EDITOR)
def take_over(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    reading.take_over(actor=request.member, table=table_for(sheet.findings))
    return go_to(request, sheet.url)


@require_http_methods(["GET", "POST"])
@sheet_view(get=Role.EDITOR, post=Role.EDITOR)
def sources(request: MemberRequest, sheet: Sheet, entry_id: int, place: str, index: int) -> HttpResponse:
    """Lists the places that a cell's column could be read from. A POST chooses one."""
    findings, row = sheet.findings, find_row(sheet.findings, entry_id, place)
    if index >= len(findings.plan.columns):
        raise not_available(index)
    found = Sources(findings, row, findings.plan.columns[index])
    context: dict[str, Any] = {"saved": True, "column": found.column, "chosen": found.chosen}
    if request.method == "POST":
        try:
            choice = found.choice(text_in(request.POST, "source"))
            reading.choose_source(actor=request.member, table=table_for(findings), choice=choice)
            context["started"] = True
        except Refusal as refusal:
            context["fault"] = str(refusal)
    return render(request, "extraction/sources.html", context | {"options": found.options()})
