"""Fills an empty installation from a backup: its schema, rows and files, then later migrations."""

import os
import shutil
import sqlite3
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import psycopg
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from psycopg.sql import SQL, Identifier

from host.daemons import wait_for
from host.disk import fsync_files
from host.errors import HostError
from ops.backup import tables
from ops.backup.archive import BLOCK, DATABASE, FILES, Backup, members, too_new
from ops.backup.dump import AT_ONCE
from ops.launch.schema import as_owner, schema_lock
from ops.launch.shared_state import mark_secret
from ops.s3 import uses_s3

_ELSEWHERE = "Restore into a new AUSLESE_HOME, with a new database and bucket if you use external ones."
_OTHERS = """
    SELECT state FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
    AND backend_type = 'client backend' AND pid NOT IN (pg_backend_pid(), %s)
"""


def require_restorable(backup: Backup) -> None:
    """The checks that need no database server."""
    on_disk = MigrationLoader(None).disk_migrations
    known = {*on_disk, *(tuple(old) for migration in on_disk.values() for old in migration.replaces)}
    if not _migrations(backup) <= known:
        raise too_new(backup.path, backup.release)
    if os.environ.get("AUSLESE_SECRET_KEY") and backup.secrets["django"].decode() != settings.SECRET_KEY:
        raise HostError(
            "AUSLESE_SECRET_KEY is not the backup's key, without which its stored keys cannot be read.\n"
            f"Set it to what `tar -xOf {backup.path} secrets/django` prints."
        )


def restore(*, owner: psycopg.Connection, backup: Backup) -> int:
    """Gives the number of files. After a failure the installation is still empty."""
    with schema_lock() as holder:  # A process that starts meanwhile waits.
        _require_empty(owner, backup)
        if not wait_for(lambda: not _is_in_use(owner, holder), seconds=3):
            raise HostError("Other processes use this database. Stop Auslese, then restore.")
        return _fill(owner, backup)


def _fill(owner: psycopg.Connection, backup: Backup) -> int:
    _migrate_to(_migrations(backup), tables.applied_migrations(owner))
    columns, dropped, count = backup.contents["columns"], set(backup.contents["dropped"]), 0
    # Skip tables that no migration creates: they belong to another application in the same database.
    ours = tables.columns_by_table(owner)
    with (
        _storing() as uploads,
        tables.loading(owner, [c for c in backup.contents["counters"] if c[0] in ours]),
    ):
        for name, source in members(backup.path):
            if name.startswith(FILES) and name.removeprefix(FILES) not in dropped:
                uploads.add(name.removeprefix(FILES), source)
                count += 1
            elif name.startswith(DATABASE) and (table := name.split("/")[1]) in ours:
                tables.load_part(owner, table, columns[table], source.read())
        uploads.wait()
        _store_secrets(backup)
        mark_secret(owner, backup.secrets["django"].decode())
    settings.SECRET_KEY = backup.secrets["django"].decode()  # A later migration may have to decrypt.
    return count


def _migrations(backup: Backup) -> set[tuple[str, str]]:
    return {(app, name) for app, name in backup.contents["migrations"]}


def _require_empty(owner: psycopg.Connection, backup: Backup) -> None:
    present = set(tables.columns_by_table(owner))
    for table in present & {"tenants_tenant", "tenants_user", "providers_endpoint"}:
        if owner.execute(SQL("SELECT 1 FROM {} LIMIT 1").format(Identifier(table))).fetchone():
            raise HostError(f"This installation is not empty, and nothing was changed. {_ELSEWHERE}")
    if not tables.applied_migrations(owner) <= _migrations(backup):
        raise HostError(f"This database is already set up for a later release than the backup. {_ELSEWHERE}")
    if present - set(backup.contents["columns"]) or (present and "django_migrations" not in present):
        raise HostError(f"This database holds other tables, and nothing was changed. {_ELSEWHERE}")
    if _has_files():
        raise HostError(f"The file store is not empty, and nothing was changed. {_ELSEWHERE}")


def _is_in_use(owner: psycopg.Connection, lock_holder: int) -> bool:
    # This module is loaded before Django's models can be.
    from jobs.heartbeats import unattended_queues
    from jobs.models import Queue

    states = [state for (state,) in owner.execute(_OTHERS, [lock_holder])]
    if owner.execute("SELECT pg_backend_pid()").fetchone() == (owner.info.backend_pid,):
        return bool(states)
    # A pooler keeps idle sessions open without clients, so behind one we go by the workers' heartbeats.
    return any(state != "idle" for state in states) or len(unattended_queues()) < len(Queue)


def _has_files() -> bool:
    if uses_s3():
        return not cast(Any, default_storage).is_empty()
    return any(path.is_file() for path in Path(settings.MEDIA_ROOT).rglob("*"))


def _migrate_to(wanted: set[tuple[str, str]], applied: set[tuple[str, str]]) -> None:
    if wanted != applied:
        with as_owner():
            executor = MigrationExecutor(connection)
            everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
            plan = [step for step in everything if (step[0].app_label, step[0].name) in wanted]
            executor.migrate([], plan=plan)


def _store_secrets(backup: Backup) -> None:
    for name, secret in backup.secrets.items():
        path = settings.HOME.folder("secrets") / name
        path.touch(0o600)
        with path.open("wb") as file:
            file.write(secret)
            file.flush()
            os.fsync(file.fileno())


class _Uploads:
    def __init__(self, pool: ThreadPoolExecutor, names: sqlite3.Connection) -> None:
        self._pool, self._names = pool, names
        self._open: deque[Future[None]] = deque()

    def add(self, name: str, source: Any) -> None:
        copy = SpooledTemporaryFile(4 * BLOCK)  # noqa: SIM115 - `_store` closes it
        shutil.copyfileobj(source, copy, BLOCK)
        self._names.execute("INSERT INTO stored VALUES (?)", [name])
        self._open.append(self._pool.submit(_store, name, copy))
        self.wait(leaving=AT_ONCE)

    def wait(self, *, leaving: int = 0) -> None:
        while len(self._open) > leaving:
            self._open.popleft().result()


def _store(name: str, copy: IO[bytes]) -> None:
    with copy:
        default_storage.save(name, File(copy))
    if not uses_s3():
        fsync_files([Path(default_storage.path(name))])


@contextmanager
def _storing() -> Iterator[_Uploads]:
    """Takes the files away again if the block fails, so that the restore can be repeated."""
    with closing(sqlite3.connect("")) as names:
        names.execute("CREATE TABLE stored (name)")
        try:
            with ThreadPoolExecutor(AT_ONCE) as pool:
                yield _Uploads(pool, names)
        except BaseException:
            with suppress(OSError):
                for (name,) in names.execute("SELECT name FROM stored"):
                    default_storage.delete(name)
            raise
