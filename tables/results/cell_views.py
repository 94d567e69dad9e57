"""The side panel of a table: a cell's source and edits, and the form for a new row."""

import re
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from agents.threads import own_message
from extraction.plan import Column
from knowledge.form_input import go_to, number_in
from knowledge.scope import not_available
from tables.results import edit_actions
from tables.results.conflicts import RowConflict
from tables.results.current_table import CurrentTable
from tables.results.evidence import cell_context, input_of
from tables.results.links import family_context, link
from tables.results.loader import find_document, find_row
from tables.results.models import Role
from tables.results.review_panel import history_context, review_context
from tables.results.sheets import Sheet, sheet_view
from tables.results.source_choices import Sources
from tables.results.table import Row
from tenants.errors import Forbidden, NotAvailable, Refusal
from tenants.middleware import MemberRequest
from tenants.people import member_named

VERDICTS = {
    "confirm": edit_actions.check_rows,
    "reject": edit_actions.reject_rows,
    "reopen": edit_actions.reopen_rows,
}


@require_http_methods(["GET", "POST"])
@sheet_view()
def cell(request: MemberRequest, sheet: Sheet, entry_id: int, place: str, index: int) -> HttpResponse:
    """Shows a cell's source. A POST first changes the cell or its row."""
    findings, formats = sheet.findings, sheet.formats
    row = find_row(findings, entry_id, place)
    if index >= len(findings.plan.columns):
        raise not_available(index)
    column, data, context = findings.plan.columns[index], request.POST, dict[str, Any]()
    if request.method == "POST":
        try:
            _edit(request, sheet, row, column)
        except RowConflict as conflict:
            again = {name: data[name] for name in ("value", "verdict", "reason", "assignee") if name in data}
            context["conflict"] = {"events": conflict.events, "again": again}
        except (Forbidden, NotAvailable):
            raise
        except Refusal as refusal:
            context |= {"fault": str(refusal), "typed": data}
        try:
            row = find_row(findings, entry_id, place)
        except NotAvailable:
            return _changed(request, "extraction/row_gone.html", {})
    context |= cell_context(findings, row, column, formats, request.GET.get("source", ""))
    context |= review_context(sheet, row, column) | family_context(findings, row, column, formats)
    if "fault" in context and "value" in data:
        context["input"] |= {"text": data["value"], "fault": context.pop("fault")}
    return (_changed if request.method == "POST" else render)(request, "extraction/cell.html", context)


def _edit(request: MemberRequest, sheet: Sheet, row: Row, column: Column) -> None:
    data, stamp = request.POST, request.POST.get("stamp", "")
    common: dict[str, Any] = {"actor": request.member, "findings": sheet.findings}
    on_row: dict[str, Any] = {"keys": [row.key], "stamps": {row.key: stamp}}
    if "undo" in data:
        edit_actions.undo(**common, edit_id=number_in(data, "undo"))
    elif "confirm_rows" in data:
        edit_actions.check_rows(**common, keys=data.get("confirm_rows", "").split())
    elif judge := VERDICTS.get(data.get("verdict", "")):
        judge(**common, **on_row, reason=data.get("reason", ""))
    elif "assignee" in data:
        email = data.get("assignee")
        assignee = member_named(request.member.tenant, email) if email else None
        edit_actions.assign_rows(**common, **on_row, assignee=assignee)
    elif "link" in data:
        link(**common, amendment=data.get("link", ""), contract=data.get("contract"))
    elif "comment" in data:
        edit_actions.add_comment(**common, row=row, column=column, text=data.get("comment", ""))
    elif "value" in data:
        text = data.get("value", "")
        edit_actions.correct_cell(
            **common, row=row, column=column, text=text, formats=sheet.formats, stamp=stamp
        )


@require_http_methods(["GET", "POST"])
@sheet_view()
def history(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """The table's latest edits, and those that find no row. A POST takes one back."""
    if request.method == "POST":
        edit_id = number_in(request.POST, "undo")
        edit_actions.undo(actor=request.member, findings=sheet.findings, edit_id=edit_id)
    respond = _changed if request.method == "POST" else render
    return respond(request, "extraction/history.html", history_context(sheet))


@require_http_methods(["GET", "POST"])
@sheet_view()
def sources(request: MemberRequest, sheet: Sheet, entry_id: int, place: str, index: int) -> HttpResponse:
    """Lists the places that a cell's column could be read from. A POST chooses one."""
    findings = sheet.findings
    row = find_row(findings, entry_id, place)
    if index >= len(findings.plan.columns):
        raise not_available(index)
    found, fault = Sources(findings, row, findings.plan.columns[index]), ""
    message = own_message(request.member, findings.chat_answer.run_id)
    if request.method == "POST":
        try:
            found.choose(actor=request.member, message=message, key=request.POST.get("source", ""))
            return go_to(request, reverse("chat:thread", args=[message.thread_id]))
        except Refusal as refusal:
            fault = str(refusal)
    context: dict[str, Any] = {
        "column": found.column,
        "options": found.options(),
        "chosen": found.chosen,
        "fault": fault,
    }
    context["profile"] = message.thread.profile
    return render(request, "extraction/sources.html", context)


def _changed(request: MemberRequest, template: str, context: dict[str, object]) -> HttpResponse:
    response = render(request, template, context)
    # Triggered on the body, since the form may be gone when the response arrives.
    response["HX-Trigger"] = '{"result:changed": {"target": "body"}}'
    return response


@require_http_methods(["GET", "POST"])
@sheet_view(get=Role.REVIEWER)
def new_row(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    findings, formats = sheet.findings, sheet.formats
    # "7" names an entry, and "7.2" the second of the documents in its file.
    entry, _dot, number = (request.POST.get("entry") or request.GET.get("entry", "")).partition(".")
    chosen, part = (int(text) if re.fullmatch("[0-9]{1,18}", text) else 0 for text in (entry, number))
    inputs: list[dict[str, Any]] = [
        input_of(column, request.POST.get(f"value-{index}", ""), formats) | {"name": f"value-{index}"}
        for index, column in enumerate(findings.plan.columns)
        if not column.formula
    ]
    context: dict[str, Any] = {"inputs": inputs, "chosen": chosen, "chosen_part": part}
    if request.method == "POST":
        document, cells = find_document(findings, chosen), {}
        for each in inputs:
            try:
                cells[each["column"].name] = edit_actions.typed_cell(
                    findings, document, each["column"], each["text"], formats
                )
            except Refusal as refusal:
                each["fault"] = str(refusal)
        try:
            if len(cells) == len(inputs):
                edit = edit_actions.add_row(
                    actor=request.member, findings=findings, document=document, cells=cells, part=part
                )
                return _changed(request, "extraction/row_added.html", {"key": f"{chosen}-e{edit.pk}"})
        except Refusal as refusal:
            context["fault"] = str(refusal)
    context["documents"] = [
        each for each in CurrentTable(findings).iter_documents() if each.status != "skipped"
    ]
    return render(request, "extraction/new_row.html", context)
