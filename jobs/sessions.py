"""Monitors this process's database sessions, so that neither a freeze nor a database restart stalls work.

A frozen or disconnected process would hold its row locks forever. So PostgreSQL ends any transaction that is
idle for the length of a lease (set by `tenants.backend`), and a thread sends keep-alives for the open
transactions of a healthy process.
"""

import logging
import threading
import time
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.conf import settings
from psycopg.pq import TransactionStatus

logger = logging.getLogger(__name__)


class Session(psycopg.Connection[Any]):
    """Closing frees the connection's memory, so it must not happen while the monitor uses it."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.visit = threading.Lock()

    def close(self) -> None:
        with self.visit:
            super().close()


# Each with its pool.
_sessions: WeakKeyDictionary[Session, Any] = WeakKeyDictionary()
_changing = threading.Lock()
_watcher: threading.Thread | None = None


def watch_session(connection: Any, **_: Any) -> None:
    """Called whenever a connection is taken from the pool."""
    global _watcher
    session = connection.connection
    if not isinstance(session, Session) or session in _sessions:
        return
    with _changing:
        _sessions[session] = connection.pool
        if _watcher is None:
            _watcher = threading.Thread(target=_watch, name="sessions", daemon=True)
            _watcher.start()


def _watch() -> None:
    while True:
        time.sleep(min(0.5, settings.JOB_LEASE_SECONDS / 8))
        try:
            _check_sessions()
        except Exception as error:
            logger.warning("Watching the database sessions failed: %s", type(error).__name__)


def _check_sessions() -> None:
    with _changing:
        sessions = list(_sessions.items())
    for pool in {pool for session, pool in sessions if _has_just_died(session)}:
        # Left to itself, a pool tries its dead connections one by one, with pauses that add up to a timeout.
        if not pool.closed:
            pool.drain()


def _has_just_died(session: Session) -> bool:
    # A session whose lock is taken is talking to the server at this moment.
    if not session.lock.acquire(blocking=False):
        return False
    try:
        with session.visit, suppress(psycopg.OperationalError):
            if session.closed:
                return False
            if session.pgconn.transaction_status == TransactionStatus.INTRANS:
                session.pgconn.exec_(b"")
            else:
                session.pgconn.consume_input()
        return session.closed
    finally:
        session.lock.release()
