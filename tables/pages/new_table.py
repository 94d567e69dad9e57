"""The page that makes a table from a template, or from documents and columns."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from extraction.plan import MOST_COLUMNS, Plan
from knowledge.form_input import go_to, number_in, text_in
from knowledge.models import Collection, Folder
from knowledge.scope import Scope, not_available
from tables.columns.definitions import new_plan
from tables.columns.templates import Template, all_templates, remove_template, template_with_id
from tables.following.creation import create_table
from tables.pages.column_fields import KINDS, ColumnFields
from tenants.errors import NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view

_BLANK_LINES = 3
# For each collection, the topmost first. A folder includes those below it.
_MOST_FOLDERS = 200


def places_in(scope: Scope) -> list[tuple[Collection, list[Folder]]]:
    collections = scope.listed().collections().filter(datasets=False).order_by("title")
    turn = Window(RowNumber(), partition_by="collection", order_by=[F("lineage__len"), "path"])
    folders = scope.folders().filter(collection__in=collections).exclude(path="").alias(turn=turn)
    by_collection: dict[int, list[Folder]] = defaultdict(list)
    for folder in sorted(folders.filter(turn__lte=_MOST_FOLDERS), key=lambda one: one.path.split("/")):
        by_collection[folder.collection_id].append(folder)
    return [(each, by_collection[each.pk]) for each in collections]


def _plan(request: MemberRequest, lines: list[ColumnFields], template: Template | None) -> Plan:
    known = {column.name: column.read_as for column in template.plan.columns} if template else {}
    plan = new_plan(
        unit="record" if request.POST.get("unit") == "record" else "document",
        record=text_in(request.POST, "record"),
        columns=[line.definition() | {"read_as": known.get(line.name, "")} for line in lines],
        language=(get_language() or "en")[:2],
    )
    if template and (template.plan.unit, template.plan.record) == (plan.unit, plan.record):
        plan.kinds = template.plan.kinds
    return plan


def _chosen(request: MemberRequest, name: str, offered: list[Any]) -> list[Any]:
    by_id = {str(place.pk): place for place in offered}
    if missing := set(request.POST.getlist(name)) - by_id.keys():
        raise not_available(missing.pop())
    return [by_id[pk] for pk in request.POST.getlist(name)]


@require_http_methods(["GET", "POST"])
@member_view
def new_table(request: MemberRequest) -> HttpResponse:
    places, data = places_in(Scope.for_member(request.member)), request.POST
    template = template_with_id(request.GET["template"]) if request.GET.get("template") else None
    context: dict[str, Any] = {"follow": True, "unit": "document"}
    lines: list[ColumnFields] = []
    if request.method == "POST":
        sent = (
            ColumnFields.sent(data, f"{at}-") for at in range(min(number_in(data, "lines"), MOST_COLUMNS))
        )
        lines = [line for line in sent if not line.is_blank]
        collections = _chosen(request, "collection", [collection for collection, _folders in places])
        folders = _chosen(request, "folder", [folder for _collection, own in places for folder in own])
        context = {name: text_in(data, name) for name in ("title", "record", "unit", "follow")}
        context |= {"collections": collections, "folders": folders, "more": "more" in data}
        context["unfolded"] = {folder.collection_id for folder in folders}
        try:
            if "more" not in data:
                table = create_table(
                    actor=request.member,
                    title=context["title"],
                    plan=_plan(request, lines, template),
                    collections=collections,
                    folders=folders,
                    follow="follow" in data,
                )
                return redirect("tables:table", table.pk)
        except NotAvailable:
            raise
        except Refusal as refusal:
            context["fault"] = str(refusal)
    elif template:
        lines = list(map(ColumnFields.showing, template.plan.columns))
        context |= {"title": template.title, "record": template.plan.record, "unit": template.plan.unit}
    blank = 1 if lines and not context.get("more") else _BLANK_LINES
    context |= {
        "first_blank": len(lines),
        "lines": [*lines, *[ColumnFields()] * blank][:MOST_COLUMNS],
        "kinds": KINDS.items(),
        "places": places,
        "template": template,
        "templates": [(each, each.may_remove(request.member)) for each in all_templates()],
    }
    return render(request, "tables/new.html", context, status=400 if "fault" in context else 200)


@require_POST
@member_view
def delete_template(request: MemberRequest, template_id: str) -> HttpResponse:
    remove_template(actor=request.member, template=template_with_id(template_id))
    messages.success(request, _("The template was removed."))
    return go_to(request, reverse("tables:new"))
