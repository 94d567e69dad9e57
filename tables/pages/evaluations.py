"""The pages on which an editor compares models on a checked table."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from jobs.runs import stop_run
from knowledge.form_input import go_to, number_in, text_in
from tables.evaluation import presentation
from tables.evaluation.checked_documents import MOST_DOCUMENTS
from tables.evaluation.estimates import estimate
from tables.evaluation.report import report_of
from tables.evaluation.runs import delete_evaluation, evaluation_of, evaluations_of, start_evaluation
from tables.results.access import open_table
from tables.results.locales import browser_formats
from tables.results.models import Role
from tenants.middleware import MemberRequest, member_view


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@member_view
def evaluations(request: MemberRequest, table_id: int) -> HttpResponse:
    opened = open_table(request.member, table_id, needs=Role.EDITOR)
    fields = request.POST if request.method == "POST" else request.GET
    documents = min(number_in(fields, "documents") or MOST_DOCUMENTS, MOST_DOCUMENTS)
    if request.method == "POST":
        started = start_evaluation(opened, models=fields.getlist("model"), documents=documents)
        return go_to(request, reverse("tables:evaluation", args=[table_id, started.pk]))
    offered = estimate(opened, documents=documents)
    formats = browser_formats(request.headers.get("Accept-Language", ""))
    context = {
        "table": opened.table,
        "sample": offered.sample,
        "most": min(offered.sample.checked, MOST_DOCUMENTS),
        "documents": min(offered.sample.checked, documents),
        "sample_text": presentation.sample_text(offered),
        "offers": [
            (one, presentation.title_of(one.name), presentation.cost_text(one.cost, one.currency, formats))
            for one in offered.offers
        ],
        "earlier": [
            (one, ", ".join(presentation.title_of(candidate.name) for candidate in one.candidates.all()))
            for one in evaluations_of(opened).prefetch_related("candidates")
        ],
    }
    return render(request, "tables/evaluations.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@member_view
def evaluation(request: MemberRequest, table_id: int, number: int) -> HttpResponse:
    opened = open_table(request.member, table_id, needs=Role.EDITOR)
    own = evaluation_of(opened, number)
    if text_in(request.POST, "action") == "delete":
        delete_evaluation(own)
        return go_to(request, reverse("tables:evaluations", args=[table_id]))
    if request.method == "POST":
        stop_run(own.run)
        return go_to(request, request.path)
    report, formats = report_of(opened, own), browser_formats(request.headers.get("Accept-Language", ""))
    heading, *lines = presentation.report_grid(report, formats)
    context = {
        "table": opened.table,
        "run": own.run,
        "report": report,
        "coverage": presentation.coverage_text(report),
        "heading": heading,
        "lines": lines,
        "details": [
            {
                "title": presentation.title_of(outcome.candidate.name),
                "count": outcome.errors.total(),
                "failures": outcome.failures,
                "lines": [
                    presentation.difference_line(file, one, report.columns, formats)
                    for file, one in outcome.differences
                ],
            }
            for outcome in report.outcomes
        ],
    }
    return render(request, "tables/evaluation.html", context)
