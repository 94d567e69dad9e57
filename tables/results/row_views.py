"""The routes by which the grid decides on rows and corrects a cell in place."""

from collections.abc import Callable
from functools import partial

from django.http import HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from pydantic import TypeAdapter, ValidationError

from knowledge.form_input import number_in, text_in
from knowledge.scope import not_available
from tables.results import edit_actions
from tables.results.loader import rows_by_key
from tables.results.paging import keys_of
from tables.results.sheets import Sheet, sheet_view
from tables.results.sort_filter import Arrangement
from tenants.errors import Conflict, Refusal
from tenants.middleware import MemberRequest
from tenants.models import Member

_STAMPS = TypeAdapter(dict[str, str])


def _selected(request: MemberRequest, sheet: Sheet) -> dict[str, str]:
    """Stamps by row key. With `all_but`, the rows that pass the filter, except those named."""
    try:
        named = _STAMPS.validate_json(text_in(request.POST, "rows"))
    except ValidationError:
        raise Refusal(_("Select some rows first.")) from None
    if "all_but" not in request.POST:
        return named
    keys = keys_of(sheet.findings, Arrangement.from_query(request.GET), sheet.formats)
    if len(keys) != number_in(request.POST, "total"):
        raise Conflict(_("Rows have come or gone since you selected them. Look at them, and try again."))
    return {key: "" for key in keys if key not in named}


def _assignee(request: MemberRequest) -> Member | None:
    if not (chosen := number_in(request.POST, "assignee")):
        return None
    if member := Member.objects.filter(pk=chosen, tenant=request.member.tenant_id).first():
        return member
    raise not_available(chosen)


@require_POST
@sheet_view()
def decide(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    action, reason = text_in(request.POST, "action"), text_in(request.POST, "reason")
    actions: dict[str, tuple[Callable[..., int], str]] = {
        "check": (edit_actions.check_rows, _("Rows checked: %(count)s.")),
        "reject": (partial(edit_actions.reject_rows, reason=reason), _("Rows rejected: %(count)s.")),
        "reopen": (edit_actions.reopen_rows, _("Rows reopened: %(count)s.")),
        "assign": (
            partial(edit_actions.assign_rows, assignee=_assignee(request)),
            _("Rows assigned: %(count)s."),
        ),
    }
    if action == "accept":
        count = edit_actions.accept_proved(actor=request.member, findings=sheet.findings)
        return JsonResponse({"done": _("Rows checked: %(count)s.") % {"count": count}})
    if action not in actions:
        raise not_available(action)
    (act, done), stamps = actions[action], _selected(request, sheet)
    count = act(actor=request.member, findings=sheet.findings, keys=list(stamps), stamps=stamps)
    return JsonResponse({"done": done % {"count": count}})


@require_POST
@sheet_view()
def correct(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """The column is given by its name, since its position changes when somebody removes another."""
    key, name = text_in(request.POST, "row"), text_in(request.POST, "column")
    column = next((each for each in sheet.findings.plan.columns if each.name == name), None)
    rows = rows_by_key(sheet.findings, [key])
    if not (rows and column):
        raise not_available(key)
    edit_actions.correct_cell(
        actor=request.member,
        findings=sheet.findings,
        row=rows[0],
        column=column,
        text=text_in(request.POST, "value"),
        formats=sheet.formats,
        stamp=text_in(request.POST, "stamp"),
    )
    return JsonResponse({})
