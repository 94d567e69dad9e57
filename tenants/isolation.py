"""The current tenant, and how the database learns of it before every statement."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg import ClientCursor
from psycopg.pq import TransactionStatus

from tenants.log_context import note_tenant

_current: ContextVar[int | None] = ContextVar("tenant", default=None)
_QUERY = re.compile(r"\s*(SELECT|INSERT|UPDATE|DELETE|WITH)\b")


def current_tenant_id() -> int | None:
    return _current.get()


@contextmanager
def in_tenant(tenant_id: int | None) -> Iterator[None]:
    """Inside, queries see this tenant's rows and new rows belong to it. With None they see none."""
    if tenant_id:
        note_tenant(tenant_id)
    token = _current.set(tenant_id)
    try:
        yield
    finally:
        _current.reset(token)


def _announce_tenant(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    # Never skipped as "already set": a rollback restores an earlier tenant, and connections are pooled.
    announcement = f"SET auslese.tenant = '{int(_current.get() or 0)}'"
    database, cursor = context["connection"], context["cursor"].cursor
    if not many and isinstance(cursor, ClientCursor) and _is_plain(cursor, sql):
        # In one message with the statement, which halves the round trips.
        result = execute(f"{announcement}; {sql}", params, many, context)
        cursor.nextset()
        return result
    if database.connection.info.transaction_status != TransactionStatus.INERROR:
        with database.wrap_database_errors:
            database.connection.execute(announcement)
    return execute(sql, params, many, context)


def _is_plain(cursor: object, sql: object) -> bool:
    """Server-side cursors and some commands, such as VACUUM, must be sent alone."""
    return not getattr(cursor, "name", None) and isinstance(sql, str) and bool(_QUERY.match(sql))


def watch_connection(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if _announce_tenant not in connection.execute_wrappers:
        # First in the list, because `execute_wrapper()` blocks pop the last entry when they end.
        connection.execute_wrappers.insert(0, _announce_tenant)
