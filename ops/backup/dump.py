"""Backs up a running system without locking it.

Stored files are immutable and are deleted only after their row. So we copy the files that a database snapshot
refers to. If one has been deleted meanwhile, we take a newer snapshot, which no longer has its row.
"""

import shutil
import sqlite3
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile
from typing import IO

import psycopg
from django.conf import settings
from django.core.files.storage import default_storage

from host.errors import HostError
from ops.backup import tables
from ops.backup.archive import BLOCK, DATABASE, FILES, SECRETS, Writer

AT_ONCE = 8
MOST_SNAPSHOTS = 50
# These belong to the embedded servers of one home, and the restored home has its own.
_LOCAL_SECRETS = ("database", "redis", "sockets", "django")


@dataclass(frozen=True)
class Saved:
    files: int
    lost: int
    some_lost: list[str]


def save(*, owner: psycopg.Connection, archive: Writer) -> Saved:
    _save_secrets(archive)
    with closing(_Files(archive)) as files:
        # Copy most files outside a transaction, since a long one blocks VACUUM.
        with tables.transaction(owner):
            files.want(tables.stored_files(owner))
        files.copy_new()
        for _ in range(MOST_SNAPSHOTS):
            with tables.transaction(owner):
                owner.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                files.want(tables.stored_files(owner))
                if files.copy_new():
                    saved = files.result()
                    archive.finish(
                        _save_database(owner, archive) | {"lost": saved.lost, "dropped": files.dropped()}
                    )
                    return saved
    raise HostError("Files kept being deleted faster than they could be copied. Try again at a quieter time.")


def _save_secrets(archive: Writer) -> None:
    archive.add_bytes(f"{SECRETS}django", settings.SECRET_KEY.encode())
    for path in sorted(settings.HOME.folder("secrets").glob("[!.]*")):
        if path.name not in _LOCAL_SECRETS and path.is_file():
            archive.add_bytes(SECRETS + path.name, path.read_bytes())


def _save_database(owner: psycopg.Connection, archive: Writer) -> dict[str, object]:
    made, columns = datetime.now(UTC), tables.columns_by_table(owner)
    for table, names in columns.items():
        for number, part in enumerate(tables.parts_of(owner, table, names), 1):
            archive.add_bytes(f"{DATABASE}{table}/{number:06}.gz", part)
    return {
        "made": made.isoformat(timespec="seconds"),
        "migrations": sorted(tables.applied_migrations(owner)),
        "columns": columns,
        "counters": tables.counters(owner),
    }


class _Files:
    """The names are kept in a temporary database, because there may be millions."""

    def __init__(self, archive: Writer) -> None:
        self._archive = archive
        self._names = sqlite3.connect("")
        self._names.executescript(
            "CREATE TABLE wanted (name PRIMARY KEY); CREATE TABLE tried (name PRIMARY KEY, copied);"
        )

    def close(self) -> None:
        self._names.close()

    def want(self, names: Iterable[str]) -> None:
        self._names.execute("DELETE FROM wanted")
        self._names.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", ((name,) for name in names))

    def copy_new(self) -> bool:
        """Whether all files existed. A missing one that is still in a later snapshot counts as lost."""
        complete = True
        new = self._names.execute("SELECT name FROM wanted WHERE name NOT IN (SELECT name FROM tried)")
        with ThreadPoolExecutor(AT_ONCE) as pool:
            while names := [name for (name,) in new.fetchmany(AT_ONCE)]:
                for name, copy in zip(names, pool.map(_fetched, names), strict=True):
                    self._names.execute("INSERT INTO tried VALUES (?, ?)", [name, copy is not None])
                    if copy is None:
                        complete = False
                    else:
                        with copy:
                            self._archive.add(FILES + name, copy)
        return complete

    def dropped(self) -> list[str]:
        """Copied, and deleted since."""
        query = "SELECT name FROM tried WHERE copied AND name NOT IN (SELECT name FROM wanted)"
        return [name for (name,) in self._names.execute(query)]

    def result(self) -> Saved:
        both = "FROM wanted JOIN tried USING (name)"
        wanted, copied = self._names.execute(f"SELECT count(*), total(copied) {both}").fetchone()
        examples = [name for (name,) in self._names.execute(f"SELECT name {both} WHERE NOT copied LIMIT 5")]
        return Saved(int(copied), wanted - int(copied), examples)


def _fetched(name: str) -> IO[bytes] | None:
    """Fetched whole first, since a file that vanishes halfway would leave a hole in the archive."""
    copy = SpooledTemporaryFile(4 * BLOCK)  # noqa: SIM115 - the caller closes it
    try:
        with default_storage.open(name, "rb") as source:
            shutil.copyfileobj(source, copy, BLOCK)
    except FileNotFoundError:
        copy.close()
        return None
    return copy
