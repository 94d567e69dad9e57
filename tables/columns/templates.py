"""Lists, saves and removes templates: those that are shipped, and the tenant's own."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from extraction.pipeline.outcomes import storable
from extraction.plan import Plan
from knowledge.scope import not_available
from parsing.values.text_search import fold
from tables.columns.definitions import new_plan
from tables.columns.models import TableTemplate
from tables.following.creation import checked_title
from tables.results.access import open_table
from tables.results.models import Role, Table
from tenants.audit import audit
from tenants.errors import Conflict, Forbidden, Refusal
from tenants.models import Member

MOST_TEMPLATES = 200


@dataclass(frozen=True)
class Template:
    # A shipped one's name, or the number of a tenant's own.
    id: str
    title: str
    # What a row is, and the columns.
    plan: Plan
    shipped: bool = True
    author: Member | None = None

    def may_remove(self, member: Member) -> bool:
        return not self.shipped and (member.is_admin or self.author == member)


@cache
def shipped_templates(language: str) -> dict[str, Template]:
    def worded(fields: dict[str, Any]) -> dict[str, Any]:
        texts = ("title", "record", "name", "description")
        return {key: value[language == "de"] if key in texts else value for key, value in fields.items()}

    templates = {}
    for key, given in tomllib.loads(Path(__file__).with_name("shipped.toml").read_text("utf-8")).items():
        fields: dict[str, Any] = worded(given) | {"columns": list(map(worded, given["columns"]))}
        templates[key] = Template(key, fields.pop("title"), new_plan(**fields, language=language))
    return templates


def _own(row: TableTemplate) -> Template:
    return Template(str(row.pk), row.title, Plan.model_validate(row.plan_data), False, row.author)


def all_templates() -> list[Template]:
    """The shipped ones in the active language, then the tenant's."""
    own = TableTemplate.objects.select_related("author__user").order_by("title")
    return [*shipped_templates((get_language() or "en")[:2]).values(), *map(_own, own)]


def template_with_id(template_id: str) -> Template:
    for template in all_templates():
        if template.id == template_id:
            return template
    raise not_available(template_id)


@transaction.atomic
def save_template(*, actor: Member, table: Table, title: str) -> Template:
    """Without the table's selection and conditions, which may name what its documents hold."""
    title, present = checked_title(title), all_templates()
    plan = open_table(actor, table.pk, needs=Role.EDITOR).findings.plan
    if sum(not each.shipped for each in present) >= MOST_TEMPLATES:
        raise Refusal(_("There are %(count)s templates already. Remove one.") % {"count": MOST_TEMPLATES})
    bare = Plan.model_validate(plan.model_dump(include={"unit", "record", "columns", "kinds", "language"}))
    row, is_new = TableTemplate.objects.get_or_create(
        title=next((each.title for each in present if fold(each.title) == fold(title)), title),
        defaults={"plan_data": storable(bare), "author": actor},
    )
    if not is_new or any(each.title == row.title for each in present):
        raise Conflict(_("There is a template “%(title)s” already. Choose another title.") % {"title": title})
    audit(actor, "table_template.saved", template=row.pk, table=table.pk)
    return _own(row)


@transaction.atomic
def remove_template(*, actor: Member, template: Template) -> None:
    """Tables that were made from it stay as they are."""
    if template.shipped:
        raise Forbidden(_("A template that comes with Auslese cannot be removed."))
    if not template.may_remove(actor):
        raise Forbidden(_("Only its author or a tenant admin can remove a template."))
    TableTemplate.objects.filter(pk=template.id).delete()
    audit(actor, "table_template.removed", template=int(template.id))
