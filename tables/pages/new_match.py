"""The page that makes a match of two tables, datasets or sets of documents."""

from typing import Any

from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from knowledge.datasets.models import Sheet
from knowledge.form_input import text_in
from knowledge.scope import Scope, not_available
from tables.matching.plans import match_of
from tables.matching.rules import KINDS, SIDES
from tables.pages.new_table import places_in
from tables.results.access import tables_for
from tenants.errors import Forbidden, NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view

_MOST_DATASETS = 500


def _choices(request: MemberRequest) -> dict[str, list[tuple[str, str, Any]]]:
    """By heading: each one's value in the form, its label, and itself."""
    scope = Scope.for_member(request.member)
    tables = tables_for(request.member).order_by(Lower("title"), "pk")
    sheets = Sheet.objects.filter(document__in=scope.listed().documents()).select_related("document")
    documents: list[tuple[str, str, Any]] = []
    for collection, folders in places_in(scope):
        documents.append((f"collection-{collection.pk}", collection.title, collection))
        documents += [(f"folder-{each.pk}", f"{collection.title} / {each.path}", each) for each in folders]
    return {
        _("Tables"): [(f"table-{each.pk}", each.title, each) for each in tables],
        _("Documents, for a new table"): documents,
        _("Datasets"): [
            (f"sheet-{each.pk}", f"{each.document.path} {each.name}", each)
            for each in sheets.order_by("document__path", "name")[:_MOST_DATASETS]
        ],
    }


@require_http_methods(["GET", "POST"])
@member_view
def new_match(request: MemberRequest) -> HttpResponse:
    choices, data = _choices(request), request.POST if request.method == "POST" else request.GET
    context: dict[str, Any] = {name: text_in(data, name) for name in ("kind", *SIDES)}
    if request.method == "POST":
        offered = {value: source for group in choices.values() for value, _label, source in group}
        if missing := [context[side] for side in SIDES if context[side] not in offered]:
            raise not_available(missing[0])
        try:
            if context["kind"] not in KINDS:
                raise Refusal(_("Choose what is to be matched."))
            left, right = (offered[context[side]] for side in SIDES)
            match = match_of(actor=request.member, kind=context["kind"], left=left, right=right)
            return redirect("tables:match", match.pk)
        except (Forbidden, NotAvailable):
            raise
        except Refusal as refusal:
            context["fault"] = str(refusal)
    context |= {"kinds": KINDS.items(), "choices": [(title, own) for title, own in choices.items() if own]}
    return render(request, "matching/new.html", context, status=400 if "fault" in context else 200)
