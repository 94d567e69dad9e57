"""What an owner changes: the option "tables as datasets", and standing tables."""

import re

from django.db import transaction
from django.utils.translation import gettext as _

from extraction.conditions import COMPARISONS
from extraction.pipeline.outcomes import storable
from extraction.pipeline.readers import plan_to_read
from extraction.plan import Plan
from knowledge.models import Collection, Role
from knowledge.scope import not_available
from knowledge.sharing import lock_collections, require_listed, require_role
from parsing.values.text_search import fold
from tables.standing.models import ContentResult, Definition
from tables.standing.refresh import catch_up
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member

MOST_TABLES = 20
MOST_COLUMNS = 60
MOST_CONDITIONS = 20
LONGEST_TEXT = 500


def standing_tables(collection: Collection) -> list[Definition]:
    return list(Definition.objects.filter(collection=collection).exclude(name=""))


def standing_table(collection: Collection, name: str) -> Definition:
    if found := next((each for each in standing_tables(collection) if each.name == name), None):
        return found
    raise not_available(name[:60])


def printed_tables(collection: Collection) -> Definition | None:
    return Definition.objects.filter(collection=collection, name="").first()


def require_owner(actor: Member, collection: Collection) -> None:
    require_role(actor, collection, Role.OWNER)
    require_listed(collection)
    if collection.datasets:
        raise Refusal(_("A dataset collection has no documents to take tables from."))


def _begin(actor: Member, collection: Collection) -> None:
    lock_collections(collection.pk)
    require_owner(actor, collection)


@transaction.atomic
def set_tables_as_datasets(*, actor: Member, collection: Collection, enabled: bool) -> None:
    _begin(actor, collection)
    present = printed_tables(collection)
    if enabled and not present:
        Definition.objects.create(collection=collection)
        audit(actor, "document_tables.on", collection=collection.name)
        catch_up()
    elif present and not enabled:
        _remove(present)
        audit(actor, "document_tables.off", collection=collection.name)


def _remove(definition: Definition) -> None:
    # The lock waits for a job that is adding results, so that the deletion includes them.
    Definition.objects.select_for_update().get(pk=definition.pk).delete()


def _checked(plan: Plan) -> Plan:
    """Years and names that selected the documents become conditions, checked for each document."""
    if plan.rank and plan.rank.count:
        raise Refusal(_("A standing table holds all rows. Ask again without a rank, and save that table."))
    plan = plan_to_read(plan, recheck=True)
    names, conditions = (
        [fold(c.name).strip() for c in plan.columns],
        plan.row_conditions + plan.document_conditions,
    )
    if not plan.record.strip():
        raise Refusal(_("Say what one row is, such as “invoice line” or “contract”."))
    if not 0 < len(names) <= MOST_COLUMNS or len(conditions) > MOST_CONDITIONS:
        message = _("A standing table has 1 to %(columns)s columns and at most %(conditions)s conditions.")
        raise Refusal(message % {"columns": MOST_COLUMNS, "conditions": MOST_CONDITIONS})
    if not all(names) or len(set(names)) < len(names):
        raise Refusal(_("Each column needs a name of its own."))
    texts = [plan.record, *(text for c in plan.columns for text in (c.name, c.description))]
    texts += [text for c in conditions for text in (c.text, c.subject, " ".join(c.values))]
    if max(map(len, texts)) > LONGEST_TEXT:
        raise Refusal(
            _("A name or condition may have at most %(limit)s characters.") % {"limit": LONGEST_TEXT}
        )
    for condition in conditions:
        if condition.operator in COMPARISONS and not (condition.subject and condition.values):
            raise Refusal(
                _("The comparison “%(text)s” needs a column and a value.") % {"text": condition.text}
            )
    return plan


@transaction.atomic
def save_standing_table(
    *, actor: Member, collection: Collection, name: str, plan: Plan, replace: bool = False
) -> Definition:
    """A changed plan drops all rows and reads every document again."""
    _begin(actor, collection)
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        raise Refusal(_("A table's name has up to 60 small letters, digits and _, and begins with a letter."))
    data, present = storable(_checked(plan)), {each.name: each for each in standing_tables(collection)}
    if earlier := present.get(name):
        if not replace:
            raise Refusal(
                _("There is a standing table “%(name)s” already. Choose another name.") % {"name": name}
            )
        if earlier.plan_data == data:
            return earlier
        _remove(earlier)
    elif len(present) >= MOST_TABLES:
        raise Refusal(_("A collection may have at most %(limit)s standing tables.") % {"limit": MOST_TABLES})
    definition = Definition.objects.create(collection=collection, name=name, plan_data=data)
    audit(actor, "standing_table.saved", collection=collection.name, name=name)
    catch_up()
    return definition


@transaction.atomic
def delete_standing_table(*, actor: Member, collection: Collection, name: str) -> None:
    _begin(actor, collection)
    _remove(standing_table(collection, name))
    audit(actor, "standing_table.deleted", collection=collection.name, name=name)


@transaction.atomic
def retry_failed(*, actor: Member, collection: Collection) -> None:
    _begin(actor, collection)
    ContentResult.objects.filter(definition__collection=collection, state=ContentResult.State.FAILED).delete()
    audit(actor, "standing_table.retried", collection=collection.name)
    catch_up()
