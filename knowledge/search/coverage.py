"""Which collections are indexed and searched."""

from collections.abc import Callable

from django.db.models import Q, QuerySet

from knowledge.models import Collection, Document

# Conditions on collections that get no chunks and no vectors. Other apps add theirs at start-up.
exclusions: list[Callable[[], Q]] = []


def searched(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    for exclusion in exclusions:
        collections = collections.exclude(exclusion())
    return collections


def collections_holding(content_id: int) -> list[int]:
    """The searched collections that hold this content, or are about to."""
    holders = Document.objects.filter(Q(content_id=content_id) | Q(incoming_id=content_id))
    collections = Collection.objects.filter(pk__in=holders.values("collection_id"))
    return list(searched(collections).values_list("pk", flat=True))
