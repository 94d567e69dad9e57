"""Django's PostgreSQL backend, changed so that every statement brings its own role and tenant.

Nothing is set for the session. A pooler may drop a connection's start-up options and give each transaction
another session, and a rollback restores earlier settings.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NoReturn

from django.db import NotSupportedError
from django.db.backends.postgresql import base
from psycopg import ClientCursor, Cursor
from psycopg.pq import Format, TransactionStatus

from tenants.isolation import current_tenant_id
from tenants.long_work import idle_milliseconds


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise NotSupportedError("Use execute(). Other calls would run without the role and the tenant.")


class RestrictedCursor(base.Cursor):
    callproc = copy = stream = _refuse


class RestrictedBinaryCursor(Cursor[Any]):
    callproc = copy = stream = _refuse


class DatabaseWrapper(base.DatabaseWrapper):
    """Takes the role from the setting ROLE. With None it acts as the tables' owner, as migrations must."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(self._restrict)

    def get_connection_params(self) -> dict[str, Any]:
        return {**super().get_connection_params(), "cursor_factory": RestrictedCursor}

    def chunked_cursor(self) -> Any:
        """A server-side cursor that outlived its transaction would stay behind in a pooler's session."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()

    def binary_cursor(self) -> Any:
        """For megabytes of `bytea`, which the usual cursor gets as hexadecimal text."""
        self.ensure_connection()
        cursor = RestrictedBinaryCursor(self.connection)
        cursor.format = Format.BINARY
        return self._prepare_cursor(cursor)  # type: ignore[attr-defined]

    def _restrict(
        self, execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: dict[str, Any]
    ) -> Any:
        role = self.settings_dict["ROLE"]
        # A failed transaction accepts nothing but its rollback.
        if role is None or self.connection.pgconn.transaction_status == TransactionStatus.INERROR:
            return execute(sql, params, many, context)
        restrictions = [
            f"SET LOCAL ROLE {role}",
            f"SET LOCAL auslese.tenant = '{int(current_tenant_id() or 0)}'",
            # JIT compilation costs more than it saves on the permission subqueries.
            "SET LOCAL jit = off",
            # Frees the locks of a frozen process; see `jobs.sessions`.
            f"SET LOCAL idle_in_transaction_session_timeout = {idle_milliseconds()}",
        ]
        prefix, cursor = "; ".join(restrictions), context["cursor"].cursor
        if isinstance(sql, str) and isinstance(cursor, ClientCursor) and not many:
            # Sent as one message: it takes one round trip, and in autocommit mode it runs as one transaction.
            result = execute(f"{prefix}; {sql}", params, many, context)
            cursor.set_result(len(restrictions))
            return result
        with self.wrap_database_errors, self.connection.transaction() if self.autocommit else nullcontext():
            self.connection.execute(prefix)
            return execute(sql, params, many, context)
