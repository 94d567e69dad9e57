"""Implements the document tools: searching a collection, and reading documents page by page."""

import re
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from agents.document_tools.access import document_collection_named
from agents.document_tools.arguments import ByMetadata, BySource, InCollection, Nothing, Paged, SearchContent
from agents.tools import ToolContext, ToolResult
from knowledge.failures import failure_of
from knowledge.metadata.filters import matching
from knowledge.metadata.grammar import parse_filter
from knowledge.models import Content, Document
from knowledge.paths import clean_path
from knowledge.scope import Scope, not_available
from knowledge.search.chunks import chunks_of
from knowledge.search.editions import later_versions
from knowledge.search.hits import Hit
from knowledge.search.scope_search import search
from tenants.errors import Refusal

MOST_CANDIDATES = 30


def _scope_of(context: ToolContext, arguments: InCollection) -> tuple[Scope, dict[str, Any]]:
    """The scope narrowed to the named collection, and the data to store in the event."""
    collection = document_collection_named(context.scope, arguments.collection)
    return context.scope.narrow(collections=[collection.pk]), {"collection": collection.name}


def _passages(scope: Scope, hits: Sequence[Hit], event: dict[str, Any], **more: Any) -> ToolResult:
    replaced = later_versions(scope, (hit.document_id for hit in hits))
    results = [
        {
            "source": hit.path,
            "text": hit.text,
            "page": hit.page,
            "score": round(hit.score, 4),
            "metadata": hit.metadata,
        }
        | ({"heading": hit.heading} if hit.heading else {})
        | ({"superseded_by": replaced[hit.document_id].path} if hit.document_id in replaced else {})
        for hit in hits
    ]
    return ToolResult.of(
        {"results": results, **more},
        documents={hit.document_id for hit in hits} | {later.pk for later in replaced.values()},
        event={**event, "chunks": [hit.chunk_id for hit in hits], "sources": [h.document_id for h in hits]},
    )


def search_content(context: ToolContext, wanted: SearchContent) -> ToolResult:
    scope, event = _scope_of(context, wanted)
    found = search(scope, wanted.query, mode=wanted.search_mode, limit=wanted.top_k, filter=wanted.filter)
    notice = {"notice": found.notice} if found.notice else {}
    event |= {"query": wanted.query, "filter": wanted.filter}
    return _passages(scope, found.hits, event, searchMode=found.mode, **notice)


def _page(scope: Scope, documents: QuerySet[Document], paged: Paged) -> tuple[list[Hit], dict[str, Any]]:
    """The documents' passages as one sequence, in the order of their paths."""
    hits: list[Hit] = []
    total = unreadable = 0
    for document_id, count in documents.order_by("path").values_list("pk", "content__indexed__chunks"):
        unreadable += count is None
        if count and total + count > paged.offset and len(hits) < paged.limit:
            start, most = max(0, paged.offset - total), paged.limit - len(hits)
            hits += chunks_of(scope, scope.document(document_id), offset=start, limit=most)
        total += count or 0
    end = paged.offset + paged.limit
    position: dict[str, Any] = {"total": total, "next_offset": end if end < total else None}
    if unreadable:
        notice = _("Matching documents that are still being imported or cannot be read: %(count)s.")
        position["notice"] = notice % {"count": unreadable}
    return hits, position


def _named(documents: QuerySet[Document], source: str) -> QuerySet[Document]:
    """Finds documents by exact path, else by path suffix in any case, else without the extension."""
    path = clean_path(source)
    end = f"(^|/){re.escape(path)}"
    for test in ({"path": path}, {"path__iregex": f"{end}$"}, {"path__iregex": rf"{end}\.[^./]+$"}):
        if path and (found := documents.filter(**test)).exists():
            return found
    raise not_available(source)


def find_content_by_source(context: ToolContext, wanted: BySource) -> ToolResult:
    scope, event = _scope_of(context, wanted)
    named = _named(scope.documents(), wanted.source)
    document, *others = named.select_related("content").order_by("path")[:MOST_CANDIDATES]
    if others:
        paths = [each.path for each in (document, *others)]
        message = _("%(count)s documents have this name. Call again with one of these paths:")
        text = "\n".join([f"Error: {message % {'count': named.count()}}", *paths])
        ids = [each.pk for each in (document, *others)]
        return ToolResult(text, ids, failed=True, data={"results": [], "candidates": paths})
    if document.content.state != Content.State.READY:
        reason = failure_of(document.content) or _("It is still being imported. Try again later.")
        return ToolResult(f"Error: {reason}", [document.pk], failed=True)
    hits, position = _page(scope, named, wanted)
    return _passages(scope, hits, {**event, "document": document.pk}, **position)


def find_content_by_metadata(context: ToolContext, wanted: ByMetadata) -> ToolResult:
    scope, event = _scope_of(context, wanted)
    if parse_filter(wanted.filter) == parse_filter(None):
        raise Refusal(_("The filter is empty. Name at least one field."))
    documents = matching(scope.documents(), wanted.filter, scope.member)
    hits, position = _page(scope, documents, wanted)
    return _passages(scope, hits, {**event, "filter": wanted.filter}, documents=documents.count(), **position)


def collections_in(scope: Scope) -> list[dict[str, Any]]:
    counts = dict(scope.documents().values_list("collection_id").annotate(Count("pk")).order_by())
    return [
        {
            "name": collection.name,
            "title": collection.title,
            "kind": "datasets" if collection.datasets else "documents",
            "documents": counts.get(collection.pk, 0),
        }
        for collection in scope.collections().order_by("name")
    ]


def list_collections(context: ToolContext, _nothing: Nothing) -> ToolResult:
    scope = context.scope if context.run else context.scope.listed()
    return ToolResult.of({"collections": collections_in(scope)})
