"""The tables that a match makes for its sides, where it is given documents."""

from django.db import transaction
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from extraction.plan import Column, Plan
from extraction.roles import role_of
from extraction.vocabulary import phrases
from knowledge.contents import parsed
from knowledge.datasets.models import Sheet
from knowledge.models import Collection, Content, Folder
from knowledge.scope import Scope
from tables.columns.templates import template_with_id
from tables.following.creation import create_table
from tables.matching.actions import create_match
from tables.matching.engine.items import Kind
from tables.matching.models import Match
from tables.matching.open_items import list_columns, list_headers
from tables.matching.rules import SIDES, SideName
from tables.results.models import Table
from tenants.errors import Conflict, Refusal
from tenants.models import Member

# Each is opened while the user waits, until one is no list.
_SAMPLED = 50
Source = Table | Sheet | Collection | Folder


def side_plan(kind: Kind, side: SideName, documents: Scope) -> tuple[str, Plan]:
    """The title and plan for a side that is read from these documents."""
    language = "de" if (get_language() or "").startswith("de") else "en"
    if kind == "columns":
        raise Refusal(_("To match by columns, choose a table or a dataset for each side."))
    if kind == "order-lines":
        template = template_with_id("invoice-lines")
        plan = template.plan.model_copy(deep=True)
        plan.columns.insert(0, Column(name=_("Article number")))
        if side == "left":
            return template.title, plan
        own = [
            c for c in plan.columns if role_of(c.name) not in ("document_number", "issue_date", "vat_rate")
        ]
        record = phrases("names", "line", language)[0]
        return _("Ordered lines and prices"), plan.model_copy(
            update={"columns": own, "kinds": [], "record": record}
        )
    template = template_with_id("invoices" if side == "left" else "bank-transactions")
    plan = template.plan.model_copy(deep=True)
    if side == "right":
        return template.title, plan
    ready = documents.documents().filter(content__state=Content.State.READY, content__dataset=False)
    if not ready.exists() and documents.documents().filter(content__state=Content.State.IMPORTING).exists():
        # Whether they are invoices or a list of them decides what a row is.
        raise Conflict(_("The invoices are still being imported. Try again in a moment."))
    if headers := list_headers(map(parsed, ready.select_related("content").order_by("path")[:_SAMPLED])):
        columns, choices = list_columns(headers, language)
        record = phrases("records", "row", language)[0]
        return _("Open items"), plan.model_copy(
            update={"unit": "record", "record": record, "columns": columns, "choices": choices}
        )
    plan.columns.append(Column(name=_("Amount due"), type="number"))
    return template.title, plan


def _side_table(
    actor: Member, kind: Kind, side: SideName, place: Collection | Folder, *, mixed: bool
) -> Table:
    collections, folders = ([place], []) if isinstance(place, Collection) else ([], [place])
    ids = {"collections": [each.pk for each in collections], "folders": [each.pk for each in folders]}
    title, plan = side_plan(kind, side, Scope.for_member(actor).within(**ids))
    if mixed and side == "right":
        plan.kinds = ["statement" if kind == "payments" else "order"]
    return create_table(actor=actor, title=title, plan=plan, collections=collections, folders=folders)


def _lineage(source: Source) -> set[tuple[str, int]]:
    if isinstance(source, Folder):
        return {("collection", source.collection_id), *(("folder", pk) for pk in source.lineage)}
    return {("collection" if isinstance(source, Collection) else type(source).__name__, source.pk)}


@transaction.atomic
def match_of(*, actor: Member, kind: Kind, left: Source, right: Source) -> Match:
    """A collection or folder gets a new table."""
    # The invoices may lie among the right side's documents.
    mixed = _lineage(right) <= _lineage(left) or (isinstance(left, Table) and isinstance(right, Collection))
    one, other = (
        source if isinstance(source, Table | Sheet) else _side_table(actor, kind, side, source, mixed=mixed)
        for side, source in zip(SIDES, (left, right), strict=True)
    )
    return create_match(actor=actor, kind=kind, left=one, right=other)
