"""How far a collection's table has come, limited to what the caller may read."""

from dataclasses import dataclass
from typing import NamedTuple

from extraction.models import Entry
from extraction.pipeline.visible_rows import Findings
from knowledge.scope import Scope
from tables.following.intake import UNDECIDED
from tables.following.models import Following
from tables.following.places import extraction_of
from tables.following.status import waiting_documents
from tables.printed.coverage import coverage_of
from tables.printed.models import PrintedTables


class Failure(NamedTuple):
    document_id: int
    path: str
    reason: str


@dataclass(frozen=True)
class CollectionProgress:
    read: int
    # Paths by document.
    waiting: dict[int, str]
    failed: list[Failure]
    # A file that could not even be imported has to be replaced instead.
    can_retry: bool


def standing_findings(standing: Following, scope: Scope) -> Findings:
    return Findings(None, extraction_of(standing), scope, so_far=True)


def standing_progress(standing: Following, scope: Scope) -> CollectionProgress:
    """What waits after a fault that has stopped the reading counts as failed."""
    findings = standing_findings(standing, scope)
    waiting = dict(sorted(waiting_documents(findings).items(), key=lambda pair: pair[1]))
    entries = findings.entries().exclude(document__in=waiting)
    broken = entries.filter(state=Entry.State.FAILED)
    failed = [Failure(*values) for values in broken.values_list("document_id", "document__path", "reason")]
    read, can_retry = entries.count() - len(failed), broken.exclude(position=UNDECIDED).exists()
    if standing.error and waiting and not standing.run_id:
        failed += [Failure(pk, path, standing.error) for pk, path in waiting.items()]
        return CollectionProgress(read, {}, failed, can_retry=True)
    return CollectionProgress(read, waiting, failed, can_retry)


def printed_progress(option: PrintedTables, scope: Scope) -> CollectionProgress:
    coverage = coverage_of(option, scope)
    return CollectionProgress(
        len(coverage.done + coverage.copies),
        {each.document_id: each.path for each in coverage.waiting},
        [Failure(each.document_id, each.path, each.reason) for each in coverage.failed],
        any(each.result_id for each in coverage.failed),
    )
