"""The list of a collection's tables, and the preview on which an editor sets header row and types."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.formats import date_format, number_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from knowledge.datasets.catalogue import name_of, tables_of
from knowledge.datasets.loader.outcome import SheetLayout
from knowledge.datasets.models import Sheet
from knowledge.datasets.query_runner import sample_of
from knowledge.datasets.reload import reload_table
from knowledge.form_input import number_in, text_in
from knowledge.models import Role
from knowledge.permissions import has_role
from knowledge.scope import Scope
from knowledge.sql_tables import Table
from tenants.errors import Forbidden, NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view

PREVIEW_ROWS = 20
TYPES = {
    "text": gettext_lazy("Text"),
    "integer": gettext_lazy("Whole number"),
    "number": gettext_lazy("Number"),
    "float": gettext_lazy("Approximate number"),
    "date": gettext_lazy("Date"),
    "timestamp": gettext_lazy("Date and time"),
    "boolean": gettext_lazy("Yes or no"),
}
CHOICE_LABELS = {
    "text": TYPES["text"],
    "integer": TYPES["integer"],
    "number_comma": gettext_lazy("Number (1.234,56)"),
    "number_point": gettext_lazy("Number (1,234.56)"),
    "date_day_first": gettext_lazy("Date, day first"),
    "date_month_first": gettext_lazy("Date, month first"),
    "boolean": TYPES["boolean"],
}


def _preview_url(collection: str, table: str) -> str:
    return f"{reverse('datasets:preview', args=[collection])}?{urlencode({'table': table})}"


@require_safe
@never_cache
@member_view
def tables(request: MemberRequest, name: str) -> HttpResponse:
    """With `document`, only that file's tables, and straight to the preview if it has one."""
    scope = Scope.for_member(request.member)
    collection = scope.listed_collection(name)
    listed = tables_of(scope, collection)
    if document := number_in(request.GET, "document"):
        listed = {
            key: table for key, table in listed.items() if table.sheet_id and document in table.documents
        }
        if len(listed) == 1:
            return redirect(_preview_url(name, *listed))
    return render(request, "datasets/tables.html", {"collection": collection, "tables": list(listed.items())})


def _cell(value: Any) -> dict[str, Any]:
    """In the user's locale. A whole number may be a year or an id, so it is not grouped."""
    if isinstance(value, bool):
        return {"text": _("Yes") if value else _("No")}
    if isinstance(value, int | float | Decimal):
        return {"text": number_format(value, force_grouping=isinstance(value, Decimal)), "is_number": True}
    if isinstance(value, date):
        form = "SHORT_DATETIME_FORMAT" if isinstance(value, datetime) else "SHORT_DATE_FORMAT"
        return {"text": date_format(value, form)}
    return {"text": "" if value is None else str(value)}


def _sheet_context(request: MemberRequest, table: Table) -> dict[str, Any]:
    sheet = Sheet.objects.select_related("document", "load").filter(pk=table.sheet_id or 0).first()
    load = getattr(sheet, "load", None)
    chosen = sheet.types if sheet else {}
    return {
        "sheet": sheet,
        "load": load,
        "may_edit": bool(sheet and load and has_role(request.member, sheet.document, Role.EDITOR)),
        "columns": [(column, TYPES[column.type], chosen.get(column.name, "")) for column in table.columns],
        "choices": list(CHOICE_LABELS.items()),
    }


@require_safe
@never_cache
@member_view
def preview(request: MemberRequest, name: str) -> HttpResponse:
    scope = Scope.for_member(request.member)
    collection = scope.listed_collection(name)
    listed = tables_of(scope, collection)
    chosen = name_of(listed, text_in(request.GET, "table"))
    if url := listed[chosen].url:
        return redirect(url)
    context = {"collection": collection, "name": chosen, "table": listed[chosen]}
    try:
        sample = sample_of(listed, chosen, rows=PREVIEW_ROWS)
        context["rows"] = [[_cell(value) for value in row] for row in sample.rows]
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "datasets/preview.html", context | _sheet_context(request, listed[chosen]))


@require_POST
@member_view
def set_layout(request: MemberRequest, name: str) -> HttpResponse:
    scope, fields = Scope.for_member(request.member), request.POST
    collection, table = scope.listed_collection(name), text_in(fields, "table")
    pairs = zip(fields.getlist("column"), fields.getlist("type"), strict=False)
    types = {column.replace("\x00", ""): type for column, type in pairs if type}
    header_row = number_in(fields, "header_row") if text_in(fields, "header_row") else None
    try:
        reload_table(scope=scope, collection=collection, table=table, layout=SheetLayout(header_row, types))
        messages.success(request, _("The table was loaded again."))
    except (NotAvailable, Forbidden):
        raise
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(_preview_url(name, table))


app_name = "datasets"
urlpatterns = [
    path("<slug:name>/", tables, name="tables"),
    path("<slug:name>/preview/", preview, name="preview"),
    path("<slug:name>/layout/", set_layout, name="set_layout"),
]
