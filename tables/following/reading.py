"""What an editor can have a table read again: some columns, what has failed, or everything."""

from collections.abc import Collection

from django.db import transaction
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from agents.profiles import open_profiles
from extraction.models import Entry
from extraction.pipeline.column_merge import NOT_READ
from extraction.pipeline.column_plans import changed_columns, has_same_rows
from extraction.pipeline.outcomes import storable
from extraction.plan import Plan, SourceChoice
from knowledge.scope import Scope
from tables.following.creation import take_first_documents
from tables.following.intake import UNDECIDED, Intake
from tables.following.models import Following
from tables.following.places import Area, extraction_of, lock
from tables.following.runs import refresh
from tables.following.status import why_blocked
from tables.results.access import require_role
from tables.results.changes import changed
from tables.results.models import Role, Table
from tenants.audit import audit
from tenants.errors import Conflict
from tenants.models import Member


def _with_columns(names: Collection[str]) -> RawSQL:
    return RawSQL("ARRAY(SELECT DISTINCT unnest(unread_columns || %s::text[]) ORDER BY 1)", [list(names)])


@transaction.atomic
def read_columns(table: Table, names: Collection[str]) -> None:
    """After the plan has changed: reads only these columns in the background, into the present rows."""
    extraction = extraction_of(lock(table.pk))
    if names := [column.name for column in extraction.plan.columns_to_read if column.name in names]:
        extraction.entries.filter(state=Entry.State.ROWS).update(unread_columns=_with_columns(names))
        refresh(table)


@transaction.atomic
def redefine(table: Table, plan: Plan) -> None:
    """People's decisions stay. If only columns change, the rows stay too."""
    following = lock(table.pk)
    extraction = extraction_of(following)
    before, extraction.plan_data = extraction.plan, storable(plan)
    extraction.save(update_fields=["plan_data"])
    if has_same_rows(before, plan):
        read_columns(table, changed_columns(before, plan))
    else:
        extraction.entries.all().delete()
        following.examined.all().delete()
        take_first_documents(table)
    changed(table)


@transaction.atomic
def choose_source(*, actor: Member, table: Table, choice: SourceChoice) -> None:
    require_role(actor, table, Role.EDITOR)
    extraction = extraction_of(lock(table.pk))
    extraction.plan_data = storable(extraction.plan.with_choice(choice))
    extraction.save(update_fields=["plan_data"])
    audit(actor, "table.source_chosen", table=table.pk)
    read_columns(table, [choice.column])
    changed(table, entries=[])


@transaction.atomic
def retry(*, actor: Member, table: Table) -> None:
    """A file that could not even be imported has to be replaced instead."""
    require_role(actor, table, Role.EDITOR)
    extraction = extraction_of(lock(table.pk))
    failed = extraction.entries.filter(state=Entry.State.FAILED).exclude(position=UNDECIDED)
    ids = list(failed.values_list("pk", flat=True))
    failed.update(state=Entry.State.WAITING, reason="")
    for column in extraction.plan.columns_to_read:
        note = {"code": NOT_READ, "params": {"column": column.name}}
        entries = extraction.entries.filter(reading_data__notes__contains=[note])
        entries.update(unread_columns=_with_columns([column.name]))
    Following.objects.filter(table=table).update(error="")
    audit(actor, "table.retried", table=table.pk)
    changed(table, entries=ids)
    refresh(table)


@transaction.atomic
def take_over(*, actor: Member, table: Table) -> None:
    """From now on the table reads with the actor's rights. Its rows stay, whoever may read them."""
    require_role(actor, table, Role.EDITOR)
    following = lock(table.pk)
    former = following.table.owner
    if table.collection_id or not (former == actor or why_blocked(following)):
        raise Conflict(_("A table can be taken over only when its owner can no longer read for it."))
    if former and former != actor:
        table.grants.update_or_create(member=former, defaults={"role": Role.EDITOR})
    if not open_profiles(actor).filter(pk=following.profile_id or 0).exists():
        # Its collections and instructions stay. Its model is for those who may use it.
        following.profile, following.settings = None, following.settings | {"extraction_model": None}
    following.error = ""
    following.save()
    table.owner = actor
    table.save(update_fields=["owner"])
    Intake(Area(following)).save(Scope.for_member(actor))
    audit(actor, "table.taken_over", table=table.pk)
    changed(table, entries=[])
    refresh(table)
