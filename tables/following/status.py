"""How far a saved table's reading has come, as one viewer may know it."""

from dataclasses import dataclass

from django.db.models import Exists, Q, QuerySet

from extraction.models import Entry
from extraction.pipeline.column_merge import NOT_READ
from extraction.pipeline.visible_rows import Findings, readable
from knowledge.models import Document
from tables.following.intake import UNDECIDED, own_entries, unexamined
from tables.following.models import Following
from tables.following.places import Area, following_of, reading_scope
from tables.following.runs import unread
from tenants.errors import Refusal


@dataclass(frozen=True)
class ReadingStatus:
    pending: int
    # Documents that could not be read, whole or in a column, and whether a retry can help any of them.
    failed: int
    can_retry: bool
    # Why nothing is being read; empty if all is well.
    stopped: str
    # The reason lies with the owner, so an editor can take the table over.
    can_take_over: bool


def why_blocked(following: Following) -> str:
    try:
        reading_scope(following)
    except Refusal as refusal:
        return str(refusal)
    return ""


def _waiting(following: Following, findings: Findings) -> dict[int, str]:
    area, own = Area(following), findings.scope.documents()
    found: dict[int, str] = {}
    if following.table.follow:
        try:
            scope = reading_scope(following)
        except Refusal:
            scope = findings.scope
        arriving: list[QuerySet[Document]] = [
            area.documents().filter(incoming__isnull=False, pk__in=scope.documents().values("pk")),
            unexamined(area, scope).filter(~Exists(own_entries(following))),
        ]
        for documents in arriving:
            places = documents.filter(pk__in=own.values("pk")).values_list("pk", "path", "folder__lineage")
            found |= {pk: path for pk, path, lineage in places if area.fits(path, lineage)}
    # Last, since a document that moves on between these queries moves this way.
    return found | dict(being_read(findings).values_list("document_id", "document__path"))


def being_read(findings: Findings) -> QuerySet[Entry]:
    return readable(unread(findings.extraction), findings.scope)


def waiting_documents(findings: Findings) -> dict[int, str]:
    """The paths, by id, of the viewer's documents that wait to be imported, examined or read."""
    return _waiting(following_of(table__extraction=findings.extraction), findings)


def pending(findings: Findings) -> int:
    return len(waiting_documents(findings))


def failures(findings: Findings) -> QuerySet[Entry]:
    in_a_column = Q(reading_data__notes__contains=[{"code": NOT_READ}], unread_columns=[])
    return readable(
        findings.extraction.entries.filter(Q(state=Entry.State.FAILED) | in_a_column), findings.scope
    )


def status_of(findings: Findings) -> ReadingStatus:
    following = following_of(table__extraction=findings.extraction)
    waiting, blocked = len(_waiting(following, findings)), why_blocked(following)
    positions = list(failures(findings).values_list("position", flat=True))
    stopped = blocked or (following.error if waiting else "")
    can_retry = not blocked and bool(stopped or set(positions) - {UNDECIDED})
    return ReadingStatus(waiting, len(positions), can_retry, stopped, bool(blocked))
