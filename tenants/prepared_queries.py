"""Caches the SQL of queries that every job repeats, where the ORM takes longer than the database."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any

from django.db import connection
from django.db.models import QuerySet


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., tuple[Any, ...] | None]:
    """Caches the compiled SQL per set of arguments. Each call runs the query and returns its first row."""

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
