"""Brings the database up to date, at next to no cost when it already is."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, connection
from psycopg import sql

from config.connections import database
from host.daemons import PROJECT_FOLDER
from host.errors import HostError

_LOCK = "SELECT pg_advisory_lock(hashtextextended('auslese.migrate', 0))"
_STAMP = "SELECT obj_description(to_regclass('django_migrations'), 'pg_class')"


def owner_connection() -> psycopg.Connection:
    try:
        return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True, connect_timeout=10)
    except psycopg.Error as error:
        raise HostError(
            f"Cannot reach the database: {' '.join(str(error).split())}\n"
            "If you have set DATABASE_URL, correct it, or unset it to use the embedded server."
        ) from error


def migrate_if_needed(owner: psycopg.Connection) -> None:
    """The stamp is set last, so a start that was killed before the policies were in place is done again."""
    wanted = _fingerprint()
    if owner.execute(_STAMP).fetchone() == (wanted,):
        return
    lock_schema(owner)
    if owner.execute(_STAMP).fetchone() == (wanted,):
        return
    print("Preparing the database ...", file=sys.stderr)
    with as_owner():
        call_command("migrate", interactive=False, verbosity=0)
    owner.execute(sql.SQL("COMMENT ON TABLE django_migrations IS {}").format(wanted))


def lock_schema(owner: psycopg.Connection) -> None:
    """Until the connection closes. In the database, since the other starter may be on another machine."""
    owner.execute(_LOCK)


@contextmanager
def as_owner() -> Iterator[None]:
    """Lets Django's connection migrate during the block."""
    restricted = connection.settings_dict["OPTIONS"]
    unrestricted = database(os.environ["DATABASE_URL"], role=None)["OPTIONS"]
    del unrestricted["pool"]
    connection.settings_dict["OPTIONS"] = unrestricted
    try:
        yield
    except DatabaseError as error:
        raise HostError(
            f"Could not migrate the database: {str(error).strip()}\n"
            "An external database needs the extension `vector`, and a user who owns it and may create roles."
        ) from error
    finally:
        connection.close()
        connection.settings_dict["OPTIONS"] = restricted


def _fingerprint() -> str:
    folders = [Path(app.path) / "migrations" for app in apps.get_app_configs()]
    names = sorted(f"{f.parent.name}/{path.name}" for f in folders for path in f.glob("[0-9]*.py"))
    policies = (PROJECT_FOLDER / "tenants" / "policies.py").read_text(encoding="utf-8")
    return hashlib.sha256("\n".join([*names, policies]).encode()).hexdigest()
