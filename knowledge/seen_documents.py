"""Records which documents a run accessed, and checks whether someone may still read them all."""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from jobs.models import Run
from knowledge.models import SeenDocument
from knowledge.scope import Scope
from tenants.errors import Refusal

# The shared lock keeps a document from being deleted before the commit, and holds up no other run.
RECORD = """
INSERT INTO knowledge_seendocument (tenant_id, run_id, document_id)
SELECT %(tenant)s, %(run)s, (SELECT id FROM knowledge_document WHERE id = wanted FOR KEY SHARE)
FROM unnest(%(documents)s::bigint[]) wanted
ON CONFLICT DO NOTHING
"""
UNREADABLE = """
SELECT 1 FROM knowledge_seendocument seen
WHERE run_id IN (SELECT id FROM jobs_run WHERE id = %s OR parent_id = %s)
  AND NOT EXISTS (SELECT 1 FROM ({documents}) readable WHERE readable.id = seen.document_id)
LIMIT 1
"""


class RefusalWithQuotes(Refusal):
    """A refusal whose message may quote from documents, as an SQL error quotes a cell."""

    def __init__(self, message: str, documents: Iterable[int]) -> None:
        super().__init__(message)
        self.documents = sorted(documents)


def record_seen(run: Run, document_ids: Iterable[int]) -> None:
    if documents := sorted(set(document_ids)):
        params: dict[str, Any] = {"tenant": run.tenant_id, "run": run.pk, "documents": documents}
        with connection.cursor() as cursor:
            cursor.execute(RECORD, params)


def copy_seen(run: Run, *, to: Run) -> None:
    """A deleted document stays one that nobody may read."""
    seen = SeenDocument.objects.filter(Q(run=run) | Q(run__parent=run))
    record_seen(to, (pk or 0 for pk in seen.values_list("document_id", flat=True)))


def unreadable_seen(scope: Scope) -> QuerySet[SeenDocument]:
    return SeenDocument.objects.filter(~Exists(scope.documents().filter(pk=OuterRef("document_id"))))


def may_read_all_seen(run: Run, scope: Scope) -> bool:
    """For text with no recorded sources, such as a model's query. False also if a document was deleted."""
    documents, params = scope.documents_sql()
    with connection.cursor() as cursor:
        cursor.execute(UNREADABLE.format(documents=documents), [run.pk, run.pk, *params])
        return cursor.fetchone() is None
