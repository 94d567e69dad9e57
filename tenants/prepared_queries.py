"""For the few queries that every job repeats: building one takes longer than answering it."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any

from django.db import connection
from django.db.models import QuerySet


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., tuple[Any, ...] | None]:
    """Keeps the SQL for each set of arguments, never the result. A call gives the first row as it is now."""

    @lru_cache(maxsize=256)
    def compiled(*arguments: Hashable) -> tuple[str, tuple[Any, ...]]:
        return build(*arguments).query.sql_with_params()

    @wraps(build)
    def first_row(*arguments: Hashable) -> tuple[Any, ...] | None:
        with connection.cursor() as cursor:
            cursor.execute(*compiled(*arguments))
            row: tuple[Any, ...] | None = cursor.fetchone()
        return row

    return first_row
