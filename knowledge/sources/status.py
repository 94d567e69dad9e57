"""A source's sync status for its owner: counts of all files, but names only of those the owner may read."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.sources.listings import files_of
from knowledge.sources.models import Item, NextSync, Source
from knowledge.sources.problems import OF_ITEMS, problem_message
from knowledge.sources.stages import SyncData
from tenants.models import Member

MOST_NAMES = 20
COUNTS = ("added", "changed", "moved", "deleted")


@dataclass(frozen=True)
class Remark:
    code: str
    reason: str
    count: int
    paths: list[str]


@dataclass(frozen=True)
class Status:
    source: Source
    running: bool
    next_at: datetime | None
    # Of the running sync, else of the last one.
    counts: dict[str, int]
    error: str
    remarks: list[Remark]

    @property
    def looks_empty(self) -> bool:
        return self.source.problem == "empty"


def _may_know(viewer: Member, source: Source, item: Item) -> bool:
    scope, everything = Scope.for_member(viewer), Scope.for_system(source.collection)
    if source.has_permissions:
        end = item.audience.readers().get(viewer.pk) if item.audience else None
        return bool(end and end > timezone.now() and not source.is_closed)
    parts = (item.path or "").split("/")
    above = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    locked = everything.folders().filter(path__in=above).exclude(pk__in=scope.folders())
    hidden = Document.objects.filter(source_copy__item=item).exclude(pk__in=scope.documents())
    return not (locked.exists() or hidden.exists())


def _affected(source: Source, code: str) -> QuerySet[Item]:
    if code == "no_permissions":
        unknown = files_of(source).filter(audience=None).exclude(asked_in=0)
        return unknown if source.has_permissions else unknown.none()
    if code == "not_replaced":
        return source.items.filter(copies__document__replacement_failure__gt="").distinct()
    if code == "in_doubt":
        return source.items.filter(copies__in_doubt=True, copies__document__restricted=True).distinct()
    return source.items.filter(Q(problem=code) | Q(audience__problem=code), gone=False)


def _remarks(viewer: Member | None, source: Source) -> list[Remark]:
    remarks = []
    for code in OF_ITEMS:
        items = _affected(source, code)
        if count := items.count():
            first = items.exclude(path=None).select_related("audience").order_by("path")[:MOST_NAMES]
            paths = [item.path or "" for item in first if viewer is None or _may_know(viewer, source, item)]
            remarks.append(Remark(code, problem_message(code), count, paths))
    return remarks


def status_of(viewer: Member | None, source: Source) -> Status:
    """The caller has checked that the viewer owns the collection. None is the operator."""
    source = Source.objects.select_related("run", "collection").get(pk=source.pk)
    run = source.run if source.run and not source.run.ended else None
    counts = SyncData.of(run).counts if run else source.counts
    return Status(
        source=source,
        running=run is not None,
        next_at=NextSync.objects.filter(source=source).values_list("at", flat=True).first(),
        counts={name: counts.get(name, 0) for name in COUNTS},
        error=problem_message(source.problem, source.problem_detail) if source.problem else "",
        remarks=_remarks(viewer, source),
    )
