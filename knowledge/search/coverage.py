"""Which collections are indexed and searched, and which of their documents the index still lacks."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from knowledge.models import Collection, Content, Document
from knowledge.scope import Scope
from knowledge.search.models import IndexedContent, Sketch
from tenants.models import PRIVATE_TENANT


def searched(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    """Those that get chunks and vectors."""
    return collections.filter(datasets=False).exclude(tenant__slug=PRIVATE_TENANT)


def collections_holding(content_id: int) -> list[int]:
    """The searched collections that hold this content, or are about to."""
    holders = Document.objects.filter(Q(content_id=content_id) | Q(incoming_id=content_id))
    collections = Collection.objects.filter(pk__in=holders.values("collection_id"))
    return list(searched(collections).values_list("pk", flat=True))


def searched_documents(scope: Scope) -> QuerySet[Document]:
    left_out = Collection.objects.exclude(pk__in=searched(Collection.objects.all()))
    return scope.documents().exclude(collection__in=left_out)


def ready_documents(collection_id: int) -> QuerySet[Document]:
    """For background jobs only; it checks no permissions."""
    return Document.objects.filter(collection_id=collection_id, content__state=Content.State.READY)


def unindexed(documents: QuerySet[Document]) -> QuerySet[Document]:
    whole = IndexedContent.objects.filter(pk=OuterRef("content_id"), posted=F("chunks"))
    return documents.filter(~Exists(whole), content__state=Content.State.READY, content__dataset=False)


def unembedded(documents: QuerySet[Document], space_id: int | None) -> QuerySet[Document]:
    """Those that have chunks, and no vectors for some of them in this space."""
    whole = Sketch.objects.filter(space_id=space_id or 0, content_id=OuterRef("content_id"), complete=True)
    return documents.filter(~Exists(whole), content__indexed__chunks__gt=0)
