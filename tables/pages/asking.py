"""Asks about a saved table in its side panel, or about a dataset on its page."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from knowledge.datasets.query_runner import MOST_ROWS
from knowledge.datasets.switch import queries_enabled
from knowledge.form_input import text_in
from knowledge.scope import Scope
from tables.queries.asking import examples, not_understood, result_of, sql_of
from tables.queries.presentation import download_of, result_context
from tables.queries.sql_tables import ExtractionTables
from tables.queries.subjects import Dataset, Subject
from tables.results.models import Role
from tables.results.sheets import Sheet, formats_for, sheet_view
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.middleware import MemberRequest, member_view


@require_http_methods(["GET", "POST"])
@sheet_view(post=Role.READER)
def about_table(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    revision = str(sheet.table.revision)
    if request.POST.get("revision") == revision and "form" not in request.POST:
        return HttpResponse(status=204)
    context = {"url": request.path, "revision": revision, "in_panel": True}
    return _respond(request, ExtractionTables(sheet.findings), context, {"table": sheet.table.pk})


@require_http_methods(["GET", "POST"])
@never_cache
@member_view
def about_dataset(request: MemberRequest, name: str) -> HttpResponse:
    dataset = Dataset.named(Scope.for_member(request.member), name, text_in(request.GET, "table"))
    context = {"url": f"{request.path}?{urlencode({'table': dataset.name})}"}
    return _respond(request, dataset, context, {"collection": dataset.collection.pk})


def _respond(
    request: MemberRequest, subject: Subject, context: dict[str, Any], details: dict[str, int]
) -> HttpResponse:
    if request.method == "GET":
        context |= {"shape": subject.shape, "examples": examples(subject.shape), "enabled": queries_enabled()}
        return render(request, "queries/ask.html", context)
    text, formats = text_in(request.POST, "text"), formats_for(request)
    if form := text_in(request.POST, "form"):
        query = result_of(subject, _sql(subject, text), MOST_ROWS)
        response = download_of(query, form, formats)
        audit(request.member, "query.exported", **details, format=form, rows=len(query.rows))
        return response
    try:
        context |= result_context(result_of(subject, _sql(subject, text)), formats)
    except Refusal as refusal:
        context["fault"] = str(refusal)
    return render(request, "queries/answer.html", context | {"text": text})


def _sql(subject: Subject, text: str) -> str:
    if sql := sql_of(subject, text):
        return sql
    raise not_understood(subject.shape)
