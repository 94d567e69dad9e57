"""An owner chooses a collection's embedding model; its readers see how far the embedding has got."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _

from jobs.models import Run
from knowledge.models import Collection, Content, Role
from knowledge.permissions import has_role
from knowledge.scope import Scope
from knowledge.search.backfill import catch_up, locked_index, start_embedding
from knowledge.search.coverage import searched, unembedded, unindexed
from knowledge.search.models import CollectionIndex, IndexedContent, Sketch
from knowledge.sharing import all_editable, require_listed, require_role
from providers.embeddings.choice import has_embedder, why_no_embedder
from providers.endpoints import choosable_endpoints, endpoint_label
from providers.models import Endpoint
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member


@dataclass(frozen=True)
class EmbeddingProgress:
    """Counted over the documents that the scope holds."""

    endpoint_id: int | None
    # "done", "running", "failed", or "off" if there is no model.
    state: str
    reason: str
    chunks: int
    embedded_chunks: int
    unindexed_documents: int


@transaction.atomic
def choose_embedder(*, actor: Member | None, collection: Collection, endpoint_id: int | None) -> None:
    """None chooses the local model. Choosing the same one again retries what has failed."""
    require_role(actor, collection, Role.OWNER)
    require_listed(collection)
    if not searched(Collection.objects.filter(pk=collection.pk)).exists():
        raise Refusal(_("This collection is not searched by text, so it needs no embedding model."))
    endpoint = choosable_endpoints(Endpoint.Kind.EMBEDDING).filter(pk=endpoint_id or 0).first()
    if endpoint_id is not None and endpoint is None:
        raise Refusal(_("There is no such embedding model. Choose one from the list."))
    index = locked_index(collection.pk)
    if index.endpoint_id == endpoint_id:
        return catch_up(collection.pk)
    if actor and not all_editable(actor, Scope.for_system(collection)):
        message = _("All of “%(name)s” goes to the model, so only someone who may edit all of it can choose.")
        raise Forbidden(message % {"name": collection.title})
    abandoned = index.filling_id not in (None, index.filled_id)
    index.endpoint_id, index.filling, index.embedding = endpoint_id, None, None
    if not has_embedder(endpoint_id):
        # No embedding run will replace the old model, so stop sending queries to it now.
        index.filled, index.filled_by_id = None, None
    index.save()
    start_embedding(index, prune=abandoned)
    if endpoint:
        audit(actor, "embedder.chosen", collection=collection.name, name=endpoint.name)
    else:
        audit(actor, "embedder.reset", collection=collection.name)


def choices_for(member: Member, collection: Collection) -> list[tuple[int, str]]:
    """Id and label of the endpoints that this member could choose for the collection."""
    endpoints = (
        choosable_endpoints(Endpoint.Kind.EMBEDDING) if has_role(member, collection, Role.OWNER) else []
    )
    return [(endpoint.pk, endpoint_label(endpoint)) for endpoint in endpoints]


def progress_of(scope: Scope, collection: Collection) -> EmbeddingProgress:
    index = CollectionIndex.objects.select_related("embedding", "indexing").filter(pk=collection.pk).first()
    index = index or CollectionIndex()
    documents = scope.documents().filter(collection=collection, content__state=Content.State.READY)
    documents = documents.filter(collection__in=searched(Collection.objects.all()))
    waiting = unembedded(documents, index.filling_id).values("content_id")

    def chunks_in(contents: QuerySet[Any, Any]) -> int:
        return IndexedContent.objects.filter(pk__in=contents).aggregate(all=Sum("chunks"))["all"] or 0

    begun = Sketch.objects.filter(space_id=index.filling_id or 0, content_id__in=waiting).order_by("reached")
    chunks, behind = chunks_in(documents.values("content_id")), unindexed(documents).count()
    embedded = chunks - chunks_in(waiting) + sum(dict(begun.values_list("content_id", "reached")).values())
    run, state, reason = index.embedding, "running", ""
    if not has_embedder(index.endpoint_id):
        state, reason = "off", why_no_embedder(index.endpoint_id)
    elif embedded == chunks and not behind:
        state = "done"
    elif run and run.state == Run.State.FAILED:
        state, reason = "failed", run.error
    return EmbeddingProgress(index.endpoint_id, state, reason, chunks, embedded, behind)


def watch_progress(scope: Scope, collection: Collection) -> EmbeddingProgress:
    """Returns the progress, and restarts stalled work so that "running" is true."""
    progress = progress_of(scope, collection)
    if progress.state == "running" or progress.unindexed_documents:
        catch_up(collection.pk, patiently=True)
    return progress
