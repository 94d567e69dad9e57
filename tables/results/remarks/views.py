"""The list of a table's remarks: under an answer, as an answer, and in a saved table's side panel."""

from typing import Any, cast, get_args

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from knowledge.form_input import text_in
from knowledge.scope import not_available
from knowledge.viewer.html import viewer_url
from tables.results import labels
from tables.results.access import table_for
from tables.results.current_table import CurrentTable
from tables.results.remarks import wording
from tables.results.remarks.actions import decide_remark
from tables.results.remarks.records import Remark, State
from tables.results.sheets import Sheet, sheet_view
from tables.results.table import Change
from tenants.errors import Conflict
from tenants.middleware import MemberRequest

MOST_LISTED = 200


def _shown(remark: Remark, sheet: Sheet) -> dict[str, Any]:
    _state, by, at = remark.decision
    invoices = filter(None, [remark.invoice, remark.other, *remark.further[:5]])
    return {
        "remark": remark,
        "title": wording.title_of(remark),
        "text": wording.sentence_of(remark),
        "choices": wording.choices_of(remark),
        "who": at and labels.signature(Change(0, by, at), sheet.formats),
        "files": [
            (each.place.rpartition("/")[2], viewer_url(each.file.document_id, [])) for each in invoices
        ],
    }


def remarks_context(sheet: Sheet, table: CurrentTable) -> dict[str, Any]:
    """For extraction/remarks.html. Of more than can be listed, the open ones come first."""
    remarks, originals = table.remarks, table.originals
    if len(remarks) > MOST_LISTED:
        remarks = sorted(remarks, key=lambda remark: remark.state != "open")
    copies = [
        (file.path, originals[file].path) for file in table.files if file.row_count and file in originals
    ]
    return {
        "sheet": sheet,
        "remarks_url": f"{sheet.url}remarks/{'?all' * (sheet.findings.so_far and not sheet.saved)}",
        "remarks": [_shown(remark, sheet) for remark in remarks[:MOST_LISTED]],
        "remark_count": len(remarks) + len(copies),
        "unlisted": sum(max(0, len(each) - MOST_LISTED) for each in (remarks, copies)),
        "copies": copies[:MOST_LISTED],
        "any_twice": bool(copies) or any(each.kind in ("repeated", "same_number") for each in remarks),
        "remarks_revision": table_for(sheet.findings).revision,
    }


@require_http_methods(["GET", "POST"])
@sheet_view()
def remarks(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """A POST decides on one. A GET with `revision` gives nothing unless the table has changed."""
    fault = ""
    if request.method == "POST":
        key, state, seen = (text_in(request.POST, name) for name in ("key", "state", "seen"))
        if state not in get_args(State):
            raise not_available(state[:40])
        try:
            decide_remark(
                actor=request.member, findings=sheet.findings, key=key, state=cast(State, state), seen=seen
            )
        except Conflict as conflict:
            fault = str(conflict)
    elif request.GET.get("revision") == str(table_for(sheet.findings).revision):
        return HttpResponse(status=204)
    context = remarks_context(sheet, CurrentTable(sheet.findings)) | {"remarks_fault": fault}
    response = render(request, "extraction/remarks.html", context)
    if request.method == "POST":
        response["HX-Trigger"] = '{"result:changed": {"target": "body"}}'
    return response
