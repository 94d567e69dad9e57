"""What an owner changes: the option "tables as datasets", and standing tables."""

import re

from django.db import transaction
from django.utils.translation import gettext as _

from extraction.models import Extraction
from extraction.pipeline.outcomes import storable
from extraction.pipeline.visible_rows import Findings
from extraction.plan import Plan, Selection
from extraction.planning.selection import as_conditions
from knowledge.models import Collection, Role
from knowledge.scope import not_available
from knowledge.sharing import lock_collections, require_listed, require_role
from tables.following.creation import check_plan, take_first_documents
from tables.following.models import Following
from tables.following.places import extraction_of
from tables.following.reading import redefine, retry
from tables.printed.models import PrintedCopy, PrintedTables
from tables.printed.refresh import catch_up
from tables.results.models import Table
from tables.saving import delete_table, with_copied_rows
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member

MOST_TABLES = 20
# However long a document is, it is read in full.
SETTINGS = {"full_read_characters": 0}


def standing_tables(collection: Collection) -> list[Following]:
    found = Following.objects.filter(table__collection=collection).select_related("table__extraction")
    return list(found.order_by("name"))


def standing_table(collection: Collection, name: str) -> Following:
    if found := next((each for each in standing_tables(collection) if each.name == name), None):
        return found
    raise not_available(name[:60])


def printed_tables(collection: Collection) -> PrintedTables | None:
    return PrintedTables.objects.filter(collection=collection).first()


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
        PrintedTables.objects.create(collection=collection)
        audit(actor, "document_tables.on", collection=collection.name)
        catch_up()
    elif present and not enabled:
        # The lock waits for a job that is adding copies, so that the deletion includes them.
        PrintedTables.objects.select_for_update().get(pk=present.pk).delete()
        audit(actor, "document_tables.off", collection=collection.name)


def for_whole_collection(plan: Plan) -> Plan:
    """Years and names that selected the documents become conditions, checked for each document."""
    return as_conditions(plan).model_copy(update={"selection": Selection()})


def _checked(plan: Plan) -> Plan:
    if plan.rank and plan.rank.count:
        raise Refusal(_("A standing table holds all rows. Ask again without a rank, and save that table."))
    check_plan(plan)
    return for_whole_collection(plan)


@transaction.atomic
def save_standing_table(
    *,
    actor: Member,
    collection: Collection,
    name: str,
    plan: Plan,
    replace: bool = False,
    answer: Findings | None = None,
) -> Following:
    """One that is made from an answer has its rows and people's decisions on them."""
    _begin(actor, collection)
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        raise Refusal(_("A table's name has up to 60 small letters, digits and _, and begins with a letter."))
    plan, present = _checked(plan), {each.name: each for each in standing_tables(collection)}
    if earlier := present.get(name):
        if not replace:
            raise Refusal(
                _("There is a standing table “%(name)s” already. Choose another name.") % {"name": name}
            )
        if extraction_of(earlier).plan == plan:
            return earlier
        redefine(earlier.table, plan)
    elif len(present) >= MOST_TABLES:
        raise Refusal(_("A collection may have at most %(limit)s standing tables.") % {"limit": MOST_TABLES})
    else:
        _create(collection, name, plan, answer)
    audit(actor, "standing_table.saved", collection=collection.name, name=name)
    return standing_table(collection, name)


def _create(collection: Collection, name: str, plan: Plan, answer: Findings | None) -> None:
    table = with_copied_rows(answer) if answer else Table(extraction=Extraction.objects.create(plan_data={}))
    table.title, table.collection = name, collection
    table.save()
    first = for_whole_collection(answer.plan) if answer else plan
    Extraction.objects.filter(pk=table.extraction_id or 0).update(
        request=name, plan_data=storable(first), references=None, collections=[collection.pk]
    )
    Following.objects.create(table=table, name=name, settings=SETTINGS)
    take_first_documents(table)
    if first != plan:
        redefine(table, plan)


@transaction.atomic
def delete_standing_table(*, actor: Member, collection: Collection, name: str) -> None:
    _begin(actor, collection)
    delete_table(actor=actor, table=standing_table(collection, name).table)
    audit(actor, "standing_table.deleted", collection=collection.name, name=name)


@transaction.atomic
def retry_failed(*, actor: Member, collection: Collection) -> None:
    _begin(actor, collection)
    PrintedCopy.objects.filter(definition__collection=collection, state=PrintedCopy.State.FAILED).delete()
    for standing in standing_tables(collection):
        retry(actor=actor, table=standing.table)
    audit(actor, "standing_table.retried", collection=collection.name)
    catch_up()
