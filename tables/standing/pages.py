"""The pages on which an owner sets a collection's tables, and saves a result as a standing table."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from agents.threads import own_message
from extraction.pipeline.visible_rows import Findings, findings_of
from extraction.plan import Plan
from knowledge.form_input import text_in
from knowledge.models import Collection, Role
from knowledge.permissions import granted
from knowledge.scope import Scope, not_available
from tables.following.places import extraction_of
from tables.standing import definitions, forms
from tables.standing.progress import printed_progress, standing_progress
from tenants.errors import Forbidden, NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view

SPARE_COLUMNS, SPARE_CONDITIONS = 4, 2
get_or_post = require_http_methods(["GET", "HEAD", "POST"])


def _owned(request: MemberRequest, name: str) -> Collection:
    collection = Scope.for_member(request.member).listed_collection(name)
    definitions.require_owner(request.member, collection)
    return collection


@get_or_post
@never_cache
@member_view
def overview(request: MemberRequest, name: str) -> HttpResponse:
    collection, action = _owned(request, name), text_in(request.POST, "action")
    place: dict[str, Any] = {"actor": request.member, "collection": collection}
    if action in ("on", "off"):
        definitions.set_tables_as_datasets(**place, enabled=action == "on")
    elif action == "retry":
        definitions.retry_failed(**place)
    elif action == "delete":
        definitions.delete_standing_table(**place, name=text_in(request.POST, "table"))
    if action:
        return redirect("standing:overview", name)
    scope, option = Scope.for_member(request.member), definitions.printed_tables(collection)
    printed = printed_progress(option, scope) if option else None
    tables = [(each, standing_progress(each, scope)) for each in definitions.standing_tables(collection)]
    busy = any(each and each.waiting for each in (printed, *(progress for _table, progress in tables)))
    context = {"collection": collection, "printed": printed, "tables": tables, "busy": busy}
    return render(request, "standing/overview.html", context)


def _form(request: MemberRequest, plan: Plan | None, context: dict[str, Any]) -> HttpResponse:
    """As it was sent or, at first, from the plan. There are always spare lines."""
    fields, kept = request.POST, forms.conditions_of(plan)
    columns, conditions = (
        forms.lines_in(fields, names) for names in (forms.COLUMN_FIELDS, forms.CONDITION_FIELDS)
    )
    if plan and not fields:
        columns = [
            {
                "column": c.name,
                "type": c.type,
                "description": c.description,
                "of": "document" * c.per_document,
            }
            for c in plan.columns
        ]
    context |= {
        "name": context.get("name") or text_in(fields, "name"),
        "unit": text_in(fields, "unit") or (plan.unit if plan else "record"),
        "record": text_in(fields, "record") or (plan.record if plan else ""),
        "columns": [line for line in columns if line["column"]] + [{}] * SPARE_COLUMNS,
        "kept": [(key, each.text, not fields or key in fields.getlist("keep")) for key, each in kept.items()],
        "conditions": [line for line in conditions if line["subject"] or line["wanted"]]
        + [{}] * SPARE_CONDITIONS,
        "types": forms.TYPES.items(),
        "operators": forms.OPERATORS.items(),
    }
    return render(request, "standing/form.html", context, status=400 if "fault" in context else 200)


def _edit(
    request: MemberRequest,
    collection: Collection | None,
    plan: Plan | None,
    answer: Findings | None = None,
    **context: Any,
) -> HttpResponse:
    if collection and request.method == "POST" and "more" not in request.POST:
        try:
            definitions.save_standing_table(
                actor=request.member,
                collection=collection,
                name=context.get("name") or text_in(request.POST, "name").strip(),
                plan=forms.plan_in(request.POST, plan),
                replace="name" in context,
                answer=answer,
            )
            return redirect("standing:overview", collection.name)
        except (NotAvailable, Forbidden):
            raise
        except Refusal as refusal:
            context["fault"] = str(refusal)
    return _form(request, plan, context | {"collection": collection, "exists": "name" in context})


@get_or_post
@never_cache
@member_view
def edit(request: MemberRequest, name: str, table: str = "") -> HttpResponse:
    collection = _owned(request, name)
    if not table:
        return _edit(request, collection, None)
    return _edit(
        request, collection, extraction_of(definitions.standing_table(collection, table)).plan, name=table
    )


@get_or_post
@never_cache
@member_view
def from_result(request: MemberRequest, run_id: UUID) -> HttpResponse:
    scope = Scope.for_member(request.member)
    findings = findings_of(own_message(request.member, run_id).run.pk, scope, so_far=True)
    if findings is None:
        raise not_available(run_id)
    owned = scope.collections().filter(
        granted(Collection, request.member, Role.OWNER), listed=True, datasets=False
    )
    choices = sorted(owned, key=lambda each: (each.pk not in findings.extraction.collections, each.title))
    chosen = (
        _owned(request, text_in(request.POST, "collection")) if request.POST else next(iter(choices), None)
    )
    plan = definitions.for_whole_collection(findings.plan)
    return _edit(request, chosen, plan, findings, choices=choices, folders=findings.plan.selection.folders)


app_name = "standing"
urlpatterns = [
    path("results/<uuid:run_id>/", from_result, name="from_result"),
    path("collections/<slug:name>/", overview, name="overview"),
    path("collections/<slug:name>/new/", edit, name="new"),
    path("collections/<slug:name>/tables/<slug:table>/", edit, name="edit"),
]
