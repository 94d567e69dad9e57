"""Which collections are indexed and searched, and which of their documents the index still lacks."""

from django.db.models import Exists, F, OuterRef, QuerySet

from knowledge.contents import holders_of
from knowledge.models import Collection, Content, Document
from knowledge.scope import Scope
from knowledge.search.models import IndexedContent, Sketch
from tenants.models import PRIVATE_TENANT


def searched(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    """Those that get chunks and vectors."""
    return collections.filter(datasets=False).exclude(tenant__slug=PRIVATE_TENANT)


def searched_contents(content_ids: list[int]) -> set[int]:
    """Those that a searched collection holds, or is about to."""
    holders = holders_of(content_ids).filter(collection__in=searched(Collection.objects.all()))
    return {pk for pair in holders.values_list("content_id", "incoming_id") for pk in pair} & set(content_ids)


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
