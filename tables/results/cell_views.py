"""The side panel of a table: a cell's source and edits, and the form for a new row."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from agents.threads import own_message
from knowledge.form_input import go_to, number_in
from knowledge.scope import not_available
from tables.results import edit_actions
from tables.results.evidence import cell_context, input_of
from tables.results.loader import document_table, find_row, table_of
from tables.results.models import Role
from tables.results.sheets import Sheet, sheet_view
from tables.results.source_choices import Sources
from tenants.errors import NotAvailable, Refusal
from tenants.middleware import MemberRequest


@require_http_methods(["GET", "POST"])
@sheet_view()
def cell(request: MemberRequest, sheet: Sheet, entry_id: int, place: str, index: int) -> HttpResponse:
    """Shows a cell's source. A POST first changes the cell or its row."""
    findings, formats = sheet.findings, sheet.formats
    row = find_row(findings, entry_id, place)
    if index >= len(findings.plan.columns):
        raise not_available(index)
    column, actor, data, fault = findings.plan.columns[index], request.member, request.POST, ""
    if "undo" in data:
        edit_actions.undo(actor=actor, findings=findings, edit_id=number_in(data, "undo"))
    elif "confirm_rows" in data:
        edit_actions.check_rows(
            actor=actor, findings=findings, keys=set(data.get("confirm_rows", "").split())
        )
    elif data.get("verdict") in ("confirm", "reject"):
        edit_actions.judge_match(
            actor=actor, findings=findings, row=row, belongs=data["verdict"] == "confirm"
        )
    elif "value" in data:
        try:
            text = data.get("value", "")
            edit_actions.correct_cell(
                actor=actor, findings=findings, row=row, column=column, text=text, formats=formats
            )
        except Refusal as refusal:
            fault = str(refusal)
    changed = request.method == "POST" and not fault
    try:
        row = find_row(findings, entry_id, place) if changed else row
    except NotAvailable:
        return _changed(request, "extraction/row_gone.html", {})
    context = cell_context(findings, row, column, formats) | {"sheet": sheet}
    if fault:
        context["input"] |= {"text": data.get("value"), "fault": fault}
    return (
        _changed(request, "extraction/cell.html", context)
        if changed
        else render(request, "extraction/cell.html", context)
    )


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
    chosen = number_in(request.POST, "entry") or number_in(request.GET, "entry")
    inputs: list[dict[str, Any]] = [
        input_of(column, request.POST.get(f"value-{index}", ""), formats) | {"name": f"value-{index}"}
        for index, column in enumerate(findings.plan.columns)
    ]
    context: dict[str, Any] = {"inputs": inputs, "chosen": chosen}
    if request.method == "POST":
        document, cells = document_table(findings, chosen).documents[0], {}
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
                    actor=request.member, findings=findings, document=document, cells=cells
                )
                return _changed(request, "extraction/row_added.html", {"key": f"{chosen}-e{edit.pk}"})
        except Refusal as refusal:
            context["fault"] = str(refusal)
    context["documents"] = [each for each in table_of(findings).documents if each.status != "skipped"]
    return render(request, "extraction/new_row.html", context)
