"""The documents that a search may cover, as cached SQL: building it takes longer than running it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from knowledge.metadata.filters import matching
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.search.coverage import searched_documents


@dataclass(frozen=True)
class SearchableDocuments:
    """Like a scope, it holds conditions and no results. Empty if they can never be met."""

    sql: str = ""
    params: tuple[Any, ...] = ()

    def rows(self, query: str, *params: Any) -> list[Any]:
        """The query reads from `selected`: id, collection_id, content_id and path."""
        if not self.sql:
            return []
        with connection.cursor() as cursor:
            cursor.execute(f"WITH selected AS ({self.sql}) {query}", [*self.params, *params])
            return list(cursor.fetchall())


def compiled(documents: QuerySet[Document]) -> SearchableDocuments:
    try:
        columns = documents.order_by().values("id", "collection_id", "content_id", "path")
        return SearchableDocuments(*columns.query.sql_with_params())
    except EmptyResultSet:
        return SearchableDocuments()


@lru_cache(maxsize=256)
def _whole(scope: Scope) -> SearchableDocuments:
    return compiled(searched_documents(scope))


def selection_of(scope: Scope, filter: dict[str, Any] | str | None = None) -> SearchableDocuments:
    return (
        _whole(scope)
        if filter is None
        else compiled(matching(searched_documents(scope), filter, scope.member))
    )
