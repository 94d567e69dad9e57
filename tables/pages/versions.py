"""The panel in which a table is signed off, and the pages that show, compare and download versions."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import pgettext
from django.views.decorators.http import require_GET, require_http_methods

from extraction.plan import Column
from knowledge.form_input import number_in, text_in
from knowledge.scope import not_available
from tables.following.status import status_of
from tables.results import labels
from tables.results.access import OpenTable
from tables.results.current_table import CurrentTable
from tables.results.flat import page_of
from tables.results.history import shown_value
from tables.results.locales import Formats
from tables.results.markup import is_numeric
from tables.results.models import Role
from tables.results.selection import Selection
from tables.results.sheets import Sheet, sheet_view
from tables.results.sort_filter import Arrangement
from tables.results.table import Row
from tables.signing import downloads
from tables.signing.comparison import Comparison, Difference
from tables.signing.originals import originals_of
from tables.signing.sign_off import counts_of, proposal_of, sign_off
from tables.signing.signed_table import SignedTable, signed_table, table_at
from tenants.errors import Conflict
from tenants.middleware import MemberRequest

PAGE_SIZE = 100
# The panel names this many of the rows that are not checked, and a comparison this many files.
MOST_NAMED = 10


def _opened(request: MemberRequest, sheet: Sheet) -> OpenTable:
    return OpenTable(sheet.table, sheet.role, request.member, sheet.findings)


def _values(row: Row, table: CurrentTable, formats: Formats) -> str:
    return " · ".join(shown_value(row.cell(column), column, formats) for column in table.plan.columns)


def _state(row: Row) -> str:
    return {
        "open": pgettext("version", "not checked"),
        "checked": pgettext("export", "checked"),
        "rejected": labels.match_text(row),
    }[row.state]


@require_http_methods(["GET", "POST"])
@sheet_view(post=Role.EDITOR)
def versions(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    context: dict[str, Any] = {"sheet": sheet, "table": sheet.table}
    if request.method == "POST":
        revision = number_in(request.POST, "revision") if "revision" in request.POST else None
        try:
            stamp = text_in(request.POST, "stamp")
            context["signed"] = sign_off(
                actor=request.member, table=sheet.table, stamp=stamp, revision=revision
            )
        except Conflict as conflict:
            context["fault"] = str(conflict)
    if sheet.may_edit and "signed" not in context:
        opened = _opened(request, sheet)
        proposal = proposal_of(opened)
        current, counts = proposal.found.table, counts_of(proposal.found)
        rows = current.rows(Selection(current, Arrangement(only="open")).places(0, MOST_NAMED))
        named = [(_values(row, current, sheet.formats), row.document.name) for row in rows]
        context |= {
            "proposal": proposal,
            "unread": status_of(opened.findings).failed,
            "counts": counts,
            "named": named,
            "more": counts.unchecked - len(rows),
        }
    return render(
        request, "tables/versions.html", context | {"versions": sheet.table.versions.order_by("-number")}
    )


def _frame(sheet: Sheet, signed: SignedTable) -> dict[str, Any]:
    """For tables/version_base.html."""
    return {
        "table": sheet.table,
        "version": signed.version,
        "signature": signed.statements(sheet.formats)[0],
        "reservations": signed.reservations(),
        "counts": counts_of(Selection(signed)),
    }


def _cell(row: Row, column: Column, formats: Formats) -> dict[str, Any]:
    cell = row.cell(column)
    source = [labels.state_names()[labels.cell_state(row, column)], cell.text, *(q.text for q in cell.quotes)]
    text = shown_value(cell, column, formats)
    return {"text": text, "source": " · ".join(filter(None, source)), "figure": is_numeric(column)}


def _line(row: Row, columns: list[Column], formats: Formats) -> dict[str, Any]:
    remarks = labels.row_remarks(row, columns, formats)
    if row.rejected:
        remarks.append(labels.signature(row.rejected, formats))
    if row.verdict and row.verdict.reason:
        remarks.append(f"({row.verdict.reason})")
    return {
        "row": row,
        "cells": [_cell(row, column, formats) for column in columns],
        "state": _state(row),
        "page": page_of(row, columns),
        "remarks": " ".join(remarks),
    }


@require_GET
@sheet_view()
def version(request: MemberRequest, sheet: Sheet, number: int) -> HttpResponse:
    signed, formats = signed_table(_opened(request, sheet), number), sheet.formats
    only = "open" if request.GET.get("only") == "open" else ""
    found, columns = Selection(signed, Arrangement(only=only), formats), signed.plan.columns
    page = Paginator(range(found.count()), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = signed.rows(found.places((page.number - 1) * PAGE_SIZE, PAGE_SIZE))
    sums = [
        {
            "column": total.column.name,
            "certain": labels.sum_text(total, total.certain, formats),
            "uncertain": total.uncertain and labels.sum_text(total, total.uncertain, formats),
        }
        for total in found.sums.sums
    ]
    context = {
        "tab": only or "rows",
        "page": page,
        "columns": [(column.name, is_numeric(column)) for column in columns],
        "lines": [_line(row, columns, formats) for row in rows],
        "sums": sums,
        "sum_remarks": " ".join(labels.sum_remarks(found.sums)),
    }
    return render(request, "tables/version.html", _frame(sheet, signed) | context)


@require_GET
@sheet_view()
def documents(request: MemberRequest, sheet: Sheet, number: int) -> HttpResponse:
    signed = signed_table(_opened(request, sheet), number)
    page, originals = (
        Paginator(signed.files, PAGE_SIZE).get_page(request.GET.get("page")),
        originals_of(signed),
    )
    shown = signed.documents(list(page)).values()
    lines = [(each.path, labels.status_text(each), originals[each.entry_id].sha256) for each in shown]
    context = {"tab": "documents", "page": page, "lines": lines}
    return render(request, "tables/version_documents.html", _frame(sheet, signed) | context)


def _difference(found: Difference, comparison: Comparison, formats: Formats) -> dict[str, Any]:
    old, new, changes = found.old, found.new, []
    if old and new:
        changes = [
            (
                now.name,
                shown_value(old.cell(before), before, formats),
                shown_value(new.cell(now), now, formats),
            )
            for before, now in found.columns
        ]
        changes += [(pgettext("export", "Review"), _state(old), _state(new))] * (old.state != new.state)
    row = new or old
    assert row is not None
    values = _values(row, comparison.new if new else comparison.old, formats)
    return {"kind": found.kind, "values": values, "path": row.document.path, "changes": changes}


@require_GET
@sheet_view()
def changes(request: MemberRequest, sheet: Sheet, number: int) -> HttpResponse:
    """From the earlier of the two to the later one."""
    opened, to = _opened(request, sheet), number_in(request.GET, "to") or None
    signed, other = signed_table(opened, number), table_at(opened, to)
    found = Comparison(other, signed) if to and to < number else Comparison(signed, other)
    page = Paginator(found.pairs, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "tab": "changes",
        "page": page,
        "to": to,
        "others": sheet.table.versions.exclude(number=number).order_by("-number"),
        "comparison": found,
        "replaced": found.replaced_files[:MOST_NAMED],
        "lines": [_difference(each, found, sheet.formats) for each in found.differences(list(page))],
    }
    return render(request, "tables/version_changes.html", _frame(sheet, signed) | context)


@require_GET
@sheet_view()
def download(
    request: MemberRequest, sheet: Sheet, form: str = "zip", number: int | None = None
) -> HttpResponseBase:
    if form not in ("csv", "xlsx", "json", "zip"):
        raise not_available(form)
    opened = _opened(request, sheet)
    return downloads.download(opened, table_at(opened, number), form, sheet.formats)
