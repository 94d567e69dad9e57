"""The routes behind a table: its rows, a cell's source, edits and exports."""

from contextlib import nullcontext
from typing import Any
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from agents.downloads import attachment
from agents.threads import own_message
from extraction.pipeline.visible_rows import Findings, findings_of
from knowledge.form_input import go_to, number_in
from knowledge.scope import Scope, not_available
from tables.results import edit_actions
from tables.results.as_html import ROWS_AT_ONCE, render_arranged
from tables.results.delimited import as_clipboard_text
from tables.results.evidence import cell_context, input_of
from tables.results.exports import MEDIA_TYPES, export
from tables.results.loader import document_table, find_row, load_table, table_of
from tables.results.locales import Formats, browser_formats
from tables.results.render_queue import unasked_refreshes
from tables.results.sort_filter import Arrangement, arranged
from tables.results.source_choices import Sources
from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view


def _formats(request: MemberRequest) -> Formats:
    return browser_formats(request.headers.get("Accept-Language", ""))


def _findings(request: MemberRequest, run_id: UUID, *, so_far: bool = False) -> Findings:
    run = own_message(request.member, run_id).run
    if findings := findings_of(run.pk, Scope.for_member(request.member), so_far=so_far):
        return findings
    raise not_available(run_id)


@never_cache
@require_GET
@member_view
def table(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """`gently` marks an automatic refresh."""
    with unasked_refreshes.take() if "gently" in request.GET else nullcontext():
        return _table(request, run_id)


def _table(request: MemberRequest, run_id: UUID) -> HttpResponse:
    html = render_arranged(
        own_message(request.member, run_id),
        Scope.for_member(request.member),
        Arrangement.from_query(request.GET),
        _formats(request),
        so_far="all" in request.GET,
        first=number_in(request.GET, "first"),
        count=max(number_in(request.GET, "count"), ROWS_AT_ONCE),
        with_summary="bare" not in request.GET,
    )
    return HttpResponse(html)


@never_cache
@require_http_methods(["GET", "POST"])
@member_view
def cell(request: MemberRequest, run_id: UUID, entry_id: int, place: str, index: int) -> HttpResponse:
    """Shows a cell's source. A POST first changes the cell or its row."""
    findings, formats = _findings(request, run_id), _formats(request)
    row = find_row(findings, entry_id, place)
    if index >= len(findings.plan.columns):
        raise not_available(index)
    column, actor, data, fault = findings.plan.columns[index], request.member, request.POST, ""
    if "undo" in data:
        edit_actions.undo(actor=actor, findings=findings, edit_id=number_in(data, "undo"))
    elif "confirm_rows" in data:
        edit_actions.confirm_rows(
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
    context = cell_context(findings, row, column, formats)
    if fault:
        context["input"] |= {"text": data.get("value"), "fault": fault}
    return (
        _changed(request, "extraction/cell.html", context)
        if changed
        else render(request, "extraction/cell.html", context)
    )


@never_cache
@require_http_methods(["GET", "POST"])
@member_view
def sources(request: MemberRequest, run_id: UUID, entry_id: int, place: str, index: int) -> HttpResponse:
    """Lists the places that a cell's column could be read from. A POST chooses one."""
    findings = _findings(request, run_id)
    row = find_row(findings, entry_id, place)
    if index >= len(findings.plan.columns):
        raise not_available(index)
    found, fault = Sources(findings, row, findings.plan.columns[index]), ""
    message = own_message(request.member, run_id)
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


@never_cache
@require_http_methods(["GET", "POST"])
@member_view
def new_row(request: MemberRequest, run_id: UUID) -> HttpResponse:
    findings, formats = _findings(request, run_id, so_far="all" in request.GET), _formats(request)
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


@never_cache
@require_GET
@member_view
def download(request: MemberRequest, run_id: UUID, form: str) -> HttpResponse:
    loaded = load_table(own_message(request.member, run_id).run, Scope.for_member(request.member))
    if loaded is None or form not in ("csv", "xlsx", "json"):
        raise not_available(run_id)
    data = export(loaded, form, _formats(request))
    audit(request.member, "table.exported", run=str(run_id), format=form, rows=len(loaded.kept_rows))
    stem = slugify(loaded.request, allow_unicode=True)[:60].strip("-") or "auslese"
    name = f"{stem}-{timezone.localdate()}.{form}"
    return attachment(data, MEDIA_TYPES[form], name)


@require_POST
@member_view
def copy(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """The rows as they are sorted and filtered, for the clipboard."""
    loaded, formats = table_of(_findings(request, run_id, so_far="all" in request.GET)), _formats(request)
    rows = [row for row in arranged(loaded, Arrangement.from_query(request.GET), formats) if not row.rejected]
    audit(request.member, "table.exported", run=str(run_id), format="clipboard", rows=len(rows))
    done = _("Copied to the clipboard. Rows: %(count)s.") % {"count": len(rows)}
    return JsonResponse({"text": as_clipboard_text(loaded, rows, formats), "done": done})
