"""Whose printed tables have been copied, limited to what the caller may read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from knowledge.failures import failure_of
from knowledge.models import Content
from knowledge.scope import Scope
from tables.printed.models import PrintedCopy, PrintedTables
from tables.queries.rows import MOST_NAMED, coverage_notes, naming

BATCH = 200


class CoveredDocument(NamedTuple):
    document_id: int
    path: str
    result_id: int = 0
    outline: Any = None
    reason: str = ""


@dataclass
class Coverage:
    done: list[CoveredDocument] = field(default_factory=list)
    failed: list[CoveredDocument] = field(default_factory=list)
    waiting: list[CoveredDocument] = field(default_factory=list)
    # Identical to a file in `done`, whose rows count once.
    copies: list[CoveredDocument] = field(default_factory=list)

    @property
    def partial(self) -> list[CoveredDocument]:
        return [source for source in self.done if source.outline["partial"]]

    @property
    def named(self) -> list[int]:
        """The documents that the notes name."""
        lists = (self.failed, self.waiting, self.partial, self.copies)
        return [source.document_id for sources in lists for source in sources[:MOST_NAMED]]

    def notes(self) -> list[str]:
        copies = _("Files identical to another, whose rows count only once (%(count)s): %(names)s.")
        return coverage_notes(
            failed=[f"{source.path} ({source.reason.rstrip('.')})" for source in self.failed],
            waiting=[source.path for source in self.waiting],
            partial=[source.path for source in self.partial],
        ) + naming(copies, [source.path for source in self.copies])


def coverage_of(definition: PrintedTables, scope: Scope) -> Coverage:
    documents = scope.documents().filter(collection_id=definition.collection_id).order_by("path")
    results = definition.results.filter(content__in=documents.values("content_id"))
    by_content = {
        row[0]: row[1:] for row in results.values_list("content_id", "pk", "state", "outline", "reason")
    }
    unreadable = Content.objects.filter(
        pk__in=documents.values("content_id"), state=Content.State.FAILED
    ).in_bulk()
    coverage, counted = Coverage(), set()
    for pk, path, content, incoming in documents.values_list("pk", "path", "content_id", "incoming_id"):
        result, state, outline, reason = by_content.get(content, (0, PrintedCopy.State.WAITING, None, ""))
        if content in unreadable:
            state, reason = PrintedCopy.State.FAILED, failure_of(unreadable[content]) or ""
        source = CoveredDocument(pk, path, result, outline, reason)
        if incoming or state == PrintedCopy.State.WAITING:
            coverage.waiting.append(source)
        elif state == PrintedCopy.State.FAILED:
            coverage.failed.append(source)
        else:
            (coverage.copies if content in counted else coverage.done).append(source)
            counted.add(content)
    return coverage


def with_data(sources: list[CoveredDocument]) -> Iterator[tuple[CoveredDocument, Any]]:
    """A few documents at a time. One that has been deleted since it was listed is passed over."""
    for first in range(0, len(sources), BATCH):
        batch = sources[first : first + BATCH]
        data = dict(
            PrintedCopy.objects.filter(pk__in=[each.result_id for each in batch]).values_list("pk", "data")
        )
        yield from ((source, data[source.result_id]) for source in batch if source.result_id in data)
