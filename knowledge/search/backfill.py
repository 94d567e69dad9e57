"""Starts background indexing and embedding for whatever a collection's index lacks."""

import logging

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from jobs.models import Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_jobs, starting
from knowledge.imports import CollectionData
from knowledge.models import Collection, Document
from knowledge.search.coverage import ready_documents, searched, unindexed
from knowledge.search.embedding_job import EMBEDDING, EmbeddingData, add_embedding_job
from knowledge.search.keyword_index import INDEX
from knowledge.search.merging import REST, merge_if_due
from knowledge.search.models import CollectionIndex
from providers.embeddings.choice import has_embedder
from tenants.isolation import in_tenant
from tenants.models import Tenant

logger = logging.getLogger(__name__)
INDEXING = "search.indexing"


def _is_open(run: Run | None) -> bool:
    return run is not None and not run.ended


def _is_resting(run: Run | None) -> bool:
    if run is None or run.ended_at is None or (run.kind == EMBEDDING and run.state == Run.State.DONE):
        return False
    return timezone.now() - run.ended_at < REST


def locked_index(collection_id: int) -> CollectionIndex:
    return CollectionIndex.objects.select_for_update(no_key=True).get_or_create(pk=collection_id)[0]


def catch_up(collection_id: int, *, patiently: bool = False) -> None:
    """Index and embed what is missing, unless that is under way."""
    documents = ready_documents(collection_id)
    if not searched(Collection.objects.filter(pk=collection_id)).exists() or not documents.exists():
        return
    with transaction.atomic():
        index = locked_index(collection_id)

        def is_due(run: Run | None) -> bool:
            return not _is_open(run) and not (patiently and _is_resting(run))

        if is_due(index.indexing):
            _start_indexing(index)
        if is_due(index.embedding):
            start_embedding(index)


def _start_indexing(index: CollectionIndex) -> None:
    if contents := set(unindexed(ready_documents(index.pk)).values_list("content_id", flat=True)):
        with starting(INDEXING, member=None, data=CollectionData(collection=index.pk)) as run:
            add_jobs(run, INDEX, ({"content": pk} for pk in sorted(contents)))
        index.indexing = run
        index.save(update_fields=["indexing"])


def start_embedding(index: CollectionIndex, *, prune: bool = False) -> None:
    """For a locked index. An earlier run ends by itself once it sees that it has been replaced."""
    if has_embedder(index.endpoint_id):
        with starting(EMBEDDING, member=None, data=EmbeddingData(collection=index.pk, prune=prune)) as run:
            add_embedding_job(run, index)
        index.embedding = run
        index.save(update_fields=["embedding"])


def after_indexing(run: Run) -> None:
    """Starts merging and embedding the new chunks after an import or indexing run."""
    if run.state != Run.State.DONE:
        return
    merge_if_due()
    collection_id = CollectionData.of(run).collection
    chosen = CollectionIndex.objects.filter(pk=collection_id).values_list("endpoint_id", flat=True).first()
    if has_embedder(chosen) and searched(Collection.objects.filter(pk=collection_id)).exists():
        index = locked_index(collection_id)
        if not _is_open(index.embedding):
            start_embedding(index)


run_kinds[INDEXING] = RunKind(CollectionData, ended=after_indexing)


def catch_up_everywhere() -> None:
    """For what was stored before there was an index or a model, and for work that had failed."""
    try:
        for tenant_id in Tenant.objects.filter(suspended=False).values_list("pk", flat=True):
            with in_tenant(tenant_id):
                behind = set(unindexed(Document.objects.all()).values_list("collection_id", flat=True))
                unfinished = CollectionIndex.objects.exclude(embedding__state=Run.State.DONE)
                behind.update(unfinished.values_list("pk", flat=True))
                if has_embedder(None):
                    new = Collection.objects.exclude(pk__in=CollectionIndex.objects.values("pk"))
                    behind.update(searched(new).values_list("pk", flat=True))
                for collection_id in sorted(behind):
                    catch_up(collection_id)
                merge_if_due()
    except DatabaseError as error:
        logger.warning("The search index was not checked; the next search will: %s", type(error).__name__)
    finally:
        if not connection.in_atomic_block:
            connection.close()
