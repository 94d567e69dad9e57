"""Reads chunks through a scope."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from knowledge.metadata.values import metadata_of
from knowledge.models import Document
from knowledge.scope import Scope, not_available
from knowledge.search.hits import Hit
from knowledge.search.models import NUMBER_BITS, Chunk, IndexedContent, first_chunk_id
from knowledge.search.selection import SearchableDocuments, compiled, selection_of

_LARGEST_ID = 2**63 - 1
_HOLDERS = """SELECT content_id, id, collection_id, path FROM selected
WHERE content_id = ANY(%s::bigint[]) ORDER BY id"""


def chunks_of(scope: Scope, document: Document, *, offset: int = 0, limit: int = 50) -> list[Hit]:
    """In the order of the text."""
    numbers = range(max(offset, 0), min(max(offset, 0) + limit, chunk_count(scope, document)))
    ids = [first_chunk_id(document.content_id) + number for number in numbers]
    return hits_in(scope.documents().filter(pk=document.pk), ids)


def chunk_count(scope: Scope, document: Document) -> int:
    if not scope.holds(document.pk, document.content_id):
        raise not_available(document.pk)
    return IndexedContent.objects.filter(pk=document.content_id).values_list("chunks", flat=True).first() or 0


def chunks_with_ids(scope: Scope, ids: Iterable[int]) -> list[Hit]:
    """In the order given. Those that are gone or outside the scope are left out."""
    return hits_of(selection_of(scope), [pk for pk in dict.fromkeys(ids) if 0 < pk <= _LARGEST_ID])


def hits_in(documents: QuerySet[Document], ids: list[int]) -> list[Hit]:
    """The chunks as hits in these documents, which must come from a scope."""
    return hits_of(compiled(documents), ids)


def hits_of(selection: SearchableDocuments, ids: list[int]) -> list[Hit]:
    """A chunk shared by identical files gives one hit, attributed to the oldest document."""
    holders = defaultdict(list)
    for content_id, *document in selection.rows(_HOLDERS, [pk >> NUMBER_BITS for pk in ids]):
        holders[content_id].append(document)
    chunks = Chunk.objects.in_bulk([pk for pk in ids if pk >> NUMBER_BITS in holders])
    metadata = metadata_of([found[0][0] for found in holders.values()])
    hits = []
    for chunk in (chunks[pk] for pk in ids if pk in chunks):
        (holder_id, collection_id, path), *others = holders[chunk.content_id]
        hits.append(
            Hit(
                chunk_id=chunk.pk,
                document_id=holder_id,
                content_id=chunk.content_id,
                collection_id=collection_id,
                path=path,
                page=chunk.page,
                start=chunk.start,
                end=chunk.end,
                heading=chunk.heading,
                text=chunk.text,
                metadata=metadata.get(holder_id, {}),
                copies=[(pk, other_path) for pk, _, other_path in others],
            )
        )
    return hits
