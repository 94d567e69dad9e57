"""Asks about a saved table in its side panel, or about a dataset on its page; and an answer's queries."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from agents.threads import own_message
from agents.universal.models import Query
from agents.universal.queries import ShownQuery, queries_of
from knowledge.datasets.query_runner import MOST_ROWS
from knowledge.datasets.switch import queries_enabled
from knowledge.form_input import number_in, text_in
from knowledge.scope import Scope, not_available
from tables.queries.asking import examples, result_of, sql_of
from tables.queries.in_chat import render_queries, run_again, state_of
from tables.queries.model_questions import About, ask_model, question_of
from tables.queries.presentation import download_of, result_context
from tables.queries.subjects import Subject
from tables.results.models import Role
from tables.results.sheets import Sheet, formats_for, sheet_view
from tenants.errors import Refusal
from tenants.middleware import MemberRequest, member_view


@require_http_methods(["GET", "POST"])
@sheet_view(post=Role.READER)
def about_table(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    revision = str(sheet.table.revision)
    if request.POST.get("revision") == revision:
        return HttpResponse(status=204)
    context = {"url": request.path, "revision": revision, "in_panel": True}
    return _respond(request, About(table=sheet.table.pk), context)


@require_http_methods(["GET", "POST"])
@never_cache
@member_view
def about_dataset(request: MemberRequest, name: str) -> HttpResponse:
    about = About(collection=name, dataset=text_in(request.GET, "table"))
    return _respond(request, about, {"url": f"{request.path}?{urlencode({'table': about.dataset})}"})


def _respond(request: MemberRequest, about: About, context: dict[str, Any]) -> HttpResponse:
    if request.method == "GET":
        shape = about.subject(request.member).shape
        context |= {"shape": shape, "examples": examples(shape), "enabled": queries_enabled()}
        return render(request, "queries/ask.html", context)
    subject = None if "question" in request.POST else about.subject(request.member)
    if subject and (form := text_in(request.POST, "form")):
        text = text_in(request.POST, "text")
        query = result_of(subject, sql_of(subject, text) or text, MOST_ROWS)
        return download_of(request.member, query, form, formats_for(request))
    try:
        context |= _answer(request, about, subject) if subject else _written_answer(request, about)
    except Refusal as refusal:
        context["fault"] = str(refusal)
    return render(request, "queries/answer.html", context)


def _answer(request: MemberRequest, about: About, subject: Subject) -> dict[str, Any]:
    text = text_in(request.POST, "text")
    if sql := sql_of(subject, text):
        return result_context(result_of(subject, sql), formats_for(request)) | {"text": text}
    return {"poll": ask_model(actor=request.member, about=about, subject=subject, text=text).pk}


def _written_answer(request: MemberRequest, about: About) -> dict[str, Any]:
    """From here on, the model's SQL stands for the question, so that a change costs no further call."""
    try:
        found = question_of(request.member, UUID(text_in(request.POST, "question")))
    except ValueError:
        raise not_available(text_in(request.POST, "question")[:40]) from None
    if not found.sql:
        return {"poll": found.run.pk}
    result = result_of(about.subject(request.member), found.sql)
    return result_context(result, formats_for(request)) | {"text": found.sql, "by_model": True}


@require_GET
@never_cache
@member_view
def of_answer(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """An answer's queries, unless they are as in `state`; or with `form`, one of them as a file."""
    run, scope = own_message(request.member, run_id).run, Scope.for_member(request.member)
    if not (form := text_in(request.GET, "form")):
        html = render_queries(run, scope, formats_for(request))
        unchanged = request.GET.get("state") == state_of(run) and "<table" in html
        return HttpResponse(status=204) if unchanged else HttpResponse(html)
    queries, number = queries_of(run, scope), number_in(request.GET, "query")
    if not 1 <= number <= len(queries) or (shown := queries[number - 1]).columns is None:
        raise not_available(number)
    if shown.truncated:
        shown = ShownQuery.of(shown.sql, run_again(Query.objects.filter(run=run)[number - 1], MOST_ROWS))
    return download_of(request.member, shown, form, formats_for(request))
