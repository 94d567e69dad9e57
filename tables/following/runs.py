"""A table's run: rounds that examine documents and read what waits, until nothing is left.

A table has one open run at most, so a burst of changes costs one more round and not one each.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.setting_types import within_ceilings
from extraction.models import Entry, Extraction, WindowRead
from extraction.pipeline.destinations import Destination, destinations
from extraction.pipeline.entries import Workload, add_reading_jobs
from extraction.pipeline.readers import Reader
from extraction.run_data import Progress, ReadingData
from extraction.settings import ExtractionSettings
from jobs.models import Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, starting
from jobs.work import Work, job
from knowledge.scope import Scope
from tables.following.intake import UNDECIDED, Intake, departed, next_documents, unexamined
from tables.following.models import Following
from tables.following.places import Area, extraction_of, following_of, lock, reading_scope
from tables.results.changes import changed
from tables.results.models import Table
from tenants.errors import Refusal

RUN_KIND = "table"
ROUND = "table.round"
# A round reads so many documents at most, so that new ones and changed columns get their turn.
READ_AT_ONCE = 2000


class TableData(ReadingData):
    table: int


def unread(extraction: Extraction) -> QuerySet[Entry]:
    """The entries that wait to be read, whole or in some columns."""
    return extraction.entries.filter(Q(state=Entry.State.WAITING) | Q(unread_columns__len__gt=0))


def _ready(extraction: Extraction) -> QuerySet[Entry]:
    return unread(extraction).exclude(position=UNDECIDED)


def has_work(following: Following) -> bool:
    try:
        scope = reading_scope(following)
    except Refusal:
        return False
    area, extraction = Area(following), extraction_of(following)
    return (
        _ready(extraction).exists()
        or unexamined(area, scope).exists()
        or departed(area).exists()
        or extraction.entries.count() != extraction.total
    )


def settings_of(following: Following) -> ExtractionSettings:
    settings = ExtractionSettings.model_validate(following.settings)
    return ExtractionSettings.model_validate(within_ceilings(settings).model_dump())


def slots_for(following: Following) -> dict[str, Any]:
    """A profile's limit holds for its tables too. The others share one, so that answers keep most workers."""
    key = f"profile:{following.profile_id}" if following.profile_id else f"tables:{following.tenant_id}"
    return {"slot_key": key, "slot_limit": settings_of(following).slots}


@transaction.atomic
def refresh(table: Table) -> None:
    """Has the table take up and read, in the background, whatever waits."""
    following = lock(table.pk)
    if following.run_id:
        Following.objects.filter(pk=following.pk).update(due=True)
        return
    if not has_work(following):
        return
    with starting(
        RUN_KIND,
        member=following.table.owner,
        data=TableData(table=table.pk),
        language=extraction_of(following).plan.language,
        **slots_for(following),
    ) as run:
        Following.objects.filter(pk=following.pk).update(run=run, due=True)


def _locked(run: Run) -> Following | None:
    """None if the table was deleted."""
    try:
        return lock(TableData.of(run).table)
    except Following.DoesNotExist:
        return None


def _advance(run: Run) -> None:
    if (following := _locked(run)) and following.due:
        Following.objects.filter(pk=following.pk).update(due=False)
        add_job(run, ROUND)


def _ended(run: Run) -> None:
    if (following := _locked(run)) is None:
        return
    if run.state == Run.State.FAILED:
        # The fault that ended the run has also failed these.
        struck = extraction_of(following).entries.filter(pk__in=TableData.of(run).progress.strikes)
        struck.filter(state=Entry.State.FAILED).update(state=Entry.State.WAITING, reason="")
    Following.objects.filter(pk=following.pk).update(run=None, error=run.error)
    changed(following.table, entries=TableData.of(run).progress.strikes)


def _scope(run: Run) -> Scope:
    try:
        return reading_scope(following_of(table_id=TableData.of(run).table))
    except Following.DoesNotExist:
        raise Refusal(_("The table was deleted.")) from None


@contextmanager
def _storing(run: Run, entries: Collection[int]) -> Iterator[None]:
    table = Table.objects.select_for_update(no_key=True).filter(pk=TableData.of(run).table).first()
    yield
    if table:
        changed(table, entries=entries)


@job(ROUND, Queue.CPU, awaited=True)
def do_round(work: Work) -> None:
    scope, before = _scope(work.run), following_of(table_id=TableData.of(work.run).table)
    documents = next_documents(Area(before), scope)
    reader = Reader.chosen(settings_of(before))
    with work.commit() as run:
        if (following := _locked(run)) is None:
            return
        intake, extraction = Intake(Area(following)), extraction_of(following)
        intake.drop_departed()
        intake.examine(documents)
        intake.save(scope)
        _forget_removed_columns(extraction)
        batch = list(_ready(extraction).order_by("position").values_list("pk", flat=True)[:READ_AT_ONCE])
        # Those of a run that failed may have been cut for other columns.
        WindowRead.objects.filter(entry__in=batch).delete()
        data = TableData.of(run)
        data.plan, data.settings = extraction.plan_data, reader.settings.model_dump(mode="json")
        data.progress = Progress(total=len(batch))
        entries = Entry.objects.filter(pk__in=batch).order_by("position")
        add_reading_jobs(run, Workload.of(extraction, entries, reader))
        following.due, following.error = following.due or bool(documents or batch), ""
        following.save(update_fields=["due", "error", "settings", "places_data"])
        changed(following.table, entries=intake.changed)


def _forget_removed_columns(extraction: Extraction) -> None:
    names = {column.name for column in extraction.plan.columns_to_read}
    for wanted in list(unread(extraction).values_list("unread_columns", flat=True).distinct()):
        if not names.issuperset(wanted):
            left = [name for name in wanted if name in names]
            extraction.entries.filter(unread_columns=wanted).update(unread_columns=left)


# Detached, so that it waits while its tenant is suspended, and says itself that its owner has gone.
run_kinds[RUN_KIND] = RunKind(TableData, advance=_advance, ended=_ended, detached=True)
destinations[RUN_KIND] = Destination(
    _scope, _storing, gettext_lazy("The document was replaced, or the table's owner may not read it.")
)
