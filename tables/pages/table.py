"""A saved table's page, its rows and documents, and the routes that save, change and delete it."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from knowledge.form_input import go_to, text_in
from tables import saving
from tables.following.status import being_read, status_of, waiting_documents
from tables.pages.status import status_context
from tables.results.access import may_delete, reviewers_of
from tables.results.grid import grid_context
from tables.results.models import LONGEST_TITLE, Role
from tables.results.sheets import Sheet, sheet_view
from tables.summary.answer import MOST_ITEMS
from tables.summary.checks import check_line, checked_documents
from tables.summary.lists import SummaryItem, SummaryList, document_lists
from tenants.middleware import MemberRequest


def _context(request: MemberRequest, sheet: Sheet) -> dict[str, Any]:
    """Sorting, filtering and scrolling ask with `bare`, and keep the status that the page has."""
    reading = None if "bare" in request.GET else status_of(sheet.findings)
    growing = reading.pending if reading else being_read(sheet.findings).exists()
    whole = _("The sums cover all rows found so far.") if growing else _("The sums cover all rows.")
    context: dict[str, Any] = {**grid_context(sheet, request.GET, whole=whole), "table": sheet.table}
    return context | (status_context(context["page"].progress, reading) if reading else {})


@require_GET
@sheet_view()
def page(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    deletable = sheet.may_edit and may_delete(request.member, sheet.table)
    context = _context(request, sheet) | {"may_delete": deletable, "longest_title": LONGEST_TITLE}
    return render(request, "tables/table.html", context)


@require_GET
@sheet_view()
def rows(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    return render(request, "tables/sheet.html", _context(request, sheet))


@require_GET
@sheet_view()
def documents(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    findings = sheet.findings
    checked = checked_documents(findings, examples=MOST_ITEMS)
    waiting = sorted(waiting_documents(findings).values())
    paths = [SummaryItem(path) for path in waiting[:MOST_ITEMS]]
    lists = [SummaryList(_("Still being read"), paths, more=len(waiting) - len(paths))]
    lists += document_lists(findings.entries(), checked, MOST_ITEMS, [])
    for check, title in (("proved", _("Proved by their totals")), ("read", _("Read"))):
        items = [SummaryItem(one.path, url=one.url) for one in checked.examples[check]]
        lists.append(SummaryList(title, items, more=checked.with_rows[check] - len(items)))
    context = {
        "table": sheet.table,
        "checks": check_line(checked),
        "lists": [one for one in lists if one.items],
    }
    return render(request, "tables/documents.html", context)


@require_GET
@sheet_view(get=Role.REVIEWER)
def reviewers(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """Those to whom rows can be assigned."""
    return render(request, "tables/reviewers.html", {"reviewers": reviewers_of(sheet.table)})


@require_POST
@sheet_view()
def save(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    table = saving.save_answer(
        actor=request.member,
        findings=replace(sheet.findings, so_far=True),
        title=text_in(request.POST, "title"),
        follow="follow" in request.POST,
    )
    return go_to(request, reverse("tables:table", args=[table.pk]))


@require_POST
@sheet_view(post=Role.EDITOR)
def change(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    data = request.POST
    title = text_in(data, "title") if "title" in data else None
    follow = data["follow"] == "yes" if "follow" in data else None
    saving.update_table(actor=request.member, table=sheet.table, title=title, follow=follow)
    return go_to(request, sheet.url)


@require_POST
@sheet_view(post=Role.EDITOR)
def delete(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    saving.delete_table(actor=request.member, table=sheet.table)
    return go_to(request, reverse("tables:list"))
