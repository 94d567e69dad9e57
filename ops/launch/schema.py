"""Brings the database up to date, at next to no cost when it already is."""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, connection
from psycopg import sql

from host.daemons import PROJECT_FOLDER
from host.errors import HostError

_LOCK = "SELECT pg_backend_pid() WHERE pg_try_advisory_xact_lock(hashtextextended('auslese.migrate', 0))"
_STAMP = "SELECT obj_description(to_regclass('django_migrations'), 'pg_class')"


def owner_connection() -> psycopg.Connection:
    """Behind a pooler each transaction may get another session, so keep no session state on it."""
    try:
        return psycopg.connect(
            os.environ["DATABASE_URL"], autocommit=True, connect_timeout=10, prepare_threshold=None
        )
    except psycopg.Error as error:
        raise HostError(
            f"Cannot reach the database: {' '.join(str(error).split())}\n"
            "If you have set DATABASE_URL, correct it, or unset it to use the embedded server."
        ) from error


def migrate_if_needed(owner: psycopg.Connection) -> None:
    """Writes the schema fingerprint last, so a start that is killed before the policies exist is repeated."""
    wanted = _fingerprint()
    if owner.execute(_STAMP).fetchone() == (wanted,):
        return
    with schema_lock():
        if owner.execute(_STAMP).fetchone() == (wanted,):
            return
        print("Preparing the database ...", file=sys.stderr)
        with as_owner():
            call_command("migrate", interactive=False, verbosity=0)
        owner.execute(sql.SQL("COMMENT ON TABLE django_migrations IS {}").format(wanted))


@contextmanager
def schema_lock() -> Iterator[int]:
    """Serialises migrations across machines. Yields the pid of the PostgreSQL backend that holds the lock.

    The lock belongs to an open transaction. Waiters poll, so that they do not use up a pooler's sessions.
    """
    with owner_connection() as holder:
        while True:
            with holder.transaction():
                holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                if taken := holder.execute(_LOCK).fetchone():
                    yield taken[0]
                    return
            time.sleep(0.2)


@contextmanager
def as_owner() -> Iterator[None]:
    """Lets Django's connection migrate during the block."""
    restricted = dict(connection.settings_dict)
    unpooled = {name: value for name, value in restricted["OPTIONS"].items() if name != "pool"}
    connection.close()
    connection.settings_dict.update(ROLE=None, OPTIONS=unpooled)
    try:
        yield
    except DatabaseError as error:
        raise HostError(
            f"Could not migrate the database: {str(error).strip()}\n"
            "An external database needs the extension `vector`, and a user who owns it and may create roles."
        ) from error
    finally:
        connection.close()
        connection.settings_dict.update(restricted)


def _fingerprint() -> str:
    folders = [Path(app.path) / "migrations" for app in apps.get_app_configs()]
    names = sorted(f"{f.parent.name}/{path.name}" for f in folders for path in f.glob("[0-9]*.py"))
    policies = (PROJECT_FOLDER / "tenants" / "policies.py").read_text(encoding="utf-8")
    return hashlib.sha256("\n".join([*names, policies]).encode()).hexdigest()
