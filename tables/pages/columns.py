"""The side panel in which an editor defines and tries a column, or saves all as a template."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from extraction.models import Entry
from extraction.plan import Column
from extraction.records import Cell, unverified
from knowledge.form_input import number_in, text_in
from tables.columns import actions, corrections
from tables.columns.templates import save_template
from tables.columns.trials import Trial, TriedRow, trial_of, try_column
from tables.formulas.syntax import bracketed
from tables.pages.column_fields import KINDS, ColumnFields
from tables.results.derivations import derivation_of, shown_value
from tables.results.models import Role, Table
from tables.results.reasons import reason_text
from tables.results.sheets import Sheet, sheet_view
from tenants.errors import NotAvailable, Refusal
from tenants.middleware import MemberRequest

_QUOTED = 200


def _table(sheet: Sheet) -> Table:
    assert sheet.saved is not None
    return sheet.saved


@require_http_methods(["GET", "POST"])
@sheet_view(get=Role.EDITOR, post=Role.EDITOR)
def column(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    """`?column=` names the one to change; without it, one is added."""
    table, plan = _table(sheet), sheet.findings.plan
    before = actions.existing(plan, request.GET["column"]) if "column" in request.GET else None
    fields = ColumnFields.showing(before) if before else ColumnFields()
    position = plan.columns.index(before) + 1 if before else len(plan.columns) + 1
    context: dict[str, Any] = {}
    if request.method == "POST":
        fields, position = ColumnFields.sent(request.POST), number_in(request.POST, "position") or position
        try:
            if request.POST.get("action") != "try":
                return _saved(request, _act(request, table, before, fields, position))
            name, given = before.name if before else None, fields.definition()
            run = try_column(actor=request.member, table=table, name=name, given=given)
            context |= _trial_context(sheet, trial_of(request.member, table, run.pk))
        except NotAvailable:
            raise
        except Refusal as refusal:
            context |= {"fault": str(refusal), "ask": isinstance(refusal, actions.CorrectionsInTheWay)}
    others = [each for each in plan.columns if each is not before]
    typed = corrections.typed_values(table, before.name) if before else []
    hidden = () if not before else KINDS.keys() - {"formula"} if before.formula else ("", "formula")
    context |= {
        "table": table,
        "before": before,
        "fields": fields,
        "kinds": [(kind, label) for kind, label in KINDS.items() if kind not in hidden],
        "has_lines": plan.unit == "record",
        "position": position,
        "others": [(at, each.name, bracketed(each.name)) for at, each in enumerate(others, 2)],
        "typed": corrections.count_visible(sheet.findings, typed),
    }
    return render(request, "tables/column.html", context)


def _act(
    request: MemberRequest, table: Table, before: Column | None, fields: ColumnFields, position: int
) -> dict[str, Any]:
    actor, action = request.member, request.POST.get("action")
    if before and action == "remove":
        actions.remove_column(actor=actor, table=table, name=before.name)
        return {"name": before.name, "removed": True}
    given = fields.definition() | {"position": position}
    if before is None:
        saved = actions.add_column(actor=actor, table=table, given=given)
    else:
        # What was tried is what is saved, and a trial reads by the new name.
        options = {
            "again": action == "read" or "tried" in request.POST,
            "withdraw": "withdraw" in request.POST,
        }
        saved = actions.change_column(actor=actor, table=table, name=before.name, given=given, **options)
    is_read = Entry.objects.filter(
        extraction=table.extraction, unread_columns__contains=[saved.name]
    ).exists()
    return {"name": saved.name, "is_read": is_read, "table": table}


def _saved(request: MemberRequest, context: dict[str, Any]) -> HttpResponse:
    response = render(request, "tables/column_saved.html", context)
    response["HX-Trigger"] = '{"result:changed": {"target": "body"}}'
    return response


@require_GET
@sheet_view(get=Role.EDITOR)
def trial(request: MemberRequest, sheet: Sheet, trial_id: UUID) -> HttpResponse:
    found = trial_of(request.member, _table(sheet), trial_id)
    return render(request, "tables/column_trial.html", _trial_context(sheet, found))


def _trial_context(sheet: Sheet, found: Trial) -> dict[str, Any]:
    plan = sheet.findings.plan
    earlier = next((each for each in plan.columns if each.name == found.earlier), None)
    naming = next((each for each in plan.columns if each is not earlier), None)

    def described(cell: Cell, column: Column, is_typed: bool = False) -> dict[str, Any]:
        source = " … ".join(quote.text for quote in cell.quotes) or cell.text or ""
        return {
            "text": shown_value(cell, column, sheet.formats),
            "source": f"{cell.header}: {source}"[:_QUOTED] if cell.header else source[:_QUOTED],
            "cell": cell,
            "reason": reason_text(cell),
            "typed": is_typed,
            "unverified": unverified(cell) and not is_typed,
        }

    def line(tried: TriedRow) -> dict[str, Any]:
        row = tried.row
        old = earlier and described(row.cell(earlier), earlier, bool(row.entered(earlier)))
        new = None if tried.cell is None else described(tried.cell, found.column)
        if new and (steps := derivation_of(found.plan.columns, row.cells, found.column, sheet.formats)):
            new["source"] = steps.filled
        name = shown_value(row.cell(naming), naming, sheet.formats) if naming else ""
        differs = bool(old and new and old["text"] != new["text"])
        return {"row": row, "name": name, "old": old, "new": new, "reason": tried.reason, "differs": differs}

    url = "" if found.run.ended else reverse("tables:trial", args=[_table(sheet).pk, found.run.pk])
    return {"lines": list(map(line, found.rows)), "has_earlier": bool(earlier), "poll": url}


@require_http_methods(["GET", "POST"])
@sheet_view(get=Role.EDITOR, post=Role.EDITOR)
def as_template(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    table, plan = _table(sheet), sheet.findings.plan
    context: dict[str, Any] = {"title": table.title, "record": plan.record}
    context["columns"] = list(map(ColumnFields.showing, plan.columns))
    if request.method == "POST":
        context["title"] = text_in(request.POST, "title")
        try:
            context["saved"] = save_template(actor=request.member, table=table, title=context["title"])
        except Refusal as refusal:
            context["fault"] = str(refusal)
    return render(request, "tables/template_form.html", context)
