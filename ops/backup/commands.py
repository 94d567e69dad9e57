"""The commands `backup` and `restore`."""

import os
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import psycopg

from host.errors import HostError
from ops.backup import archive, dump, restoration, tables
from ops.cli import product_version
from ops.launch.platform import Platform
from ops.launch.schema import migrate_if_needed, owner_connection


def backup(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "auslese backup", description="Save the database, files and secrets. Auslese may keep running."
    )
    parser.add_argument("file", metavar="FILE", help="the archive to write, or - for standard output")
    name = parser.parse_args(arguments).file
    platform = Platform()
    nothing = HostError(
        f"There is nothing to back up. Check AUSLESE_HOME ({platform.home.path}) and DATABASE_URL."
    )
    if "DATABASE_URL" not in platform.given and not platform.services.postgres.data.exists():
        raise nothing
    # It does not migrate: a backup is what one takes before an upgrade.
    with (
        _explained("The backup failed"),
        _target(name) as target,
        platform.running(migrate=False),
        owner_connection() as owner,
    ):
        if not tables.applied_migrations(owner):
            raise nothing
        saved = dump.save(owner=owner, archive=archive.Writer(target, release=product_version()))
    print(f"Saved the database, the secrets and {_files(saved.files)}. It is not encrypted.", file=sys.stderr)
    if saved.lost:
        print(
            f"Left out: {_files(saved.lost)} that the database names and the file store lacks, "
            f"such as {', '.join(saved.some_lost)}. Check AUSLESE_HOME and AUSLESE_S3_URL.",
            file=sys.stderr,
        )
    return 1 if saved.lost else 0


def restore(arguments: list[str]) -> None:
    parser = ArgumentParser("auslese restore", description="Fill an empty installation from a backup.")
    parser.add_argument("file", metavar="FILE", type=Path, help="an archive from `auslese backup`")
    parser.add_argument("--check", action="store_true", help="only check that the archive is whole")
    options = parser.parse_args(arguments)
    found = archive.verified(options.file)
    made = found.contents["made"]
    if options.check:
        print(f"The backup of {made}, by Auslese {found.release}, is whole.", file=sys.stderr)
    else:
        platform = Platform()
        restoration.require_restorable(found)
        with platform.running(migrate=False, any_secret=True), owner_connection() as owner:
            with _explained("Nothing was restored"):
                count = restoration.restore(owner=owner, backup=found)
            migrate_if_needed(owner)
        print(f"Restored the database, the secrets and {_files(count)}, as of {made}.", file=sys.stderr)
        if "DATABASE_URL" in platform.given and not os.environ.get("AUSLESE_SECRET_KEY"):
            key = platform.home.path / "secrets" / "django"
            print(f"For AUSLESE_SECRET_KEY, use the content of {key}.", file=sys.stderr)
    if lost := found.contents["lost"]:
        print(f"It lacks {_files(lost)} that could not be found when it was made.", file=sys.stderr)


def _files(count: int) -> str:
    return "1 file" if count == 1 else f"{count:,} files"


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HostError(f"{outcome}: {error}. Check the free space and the file store.") from error
    except psycopg.Error as error:
        cause = error.diag.message_primary or " ".join(str(error).split())  # The details can quote a row.
        raise HostError(f"{outcome}, because of the database: {cause}") from error


@contextmanager
def _target(name: str) -> Iterator[IO[bytes]]:
    """The file appears only when it is whole, so a failure leaves an earlier backup as it was."""
    if name == "-":
        if sys.stdout.isatty():
            raise HostError("A backup is no text for a terminal. Name a file, or redirect the output.")
        yield sys.stdout.buffer
        return
    path = Path(name).resolve()
    if path.exists() and not (path.is_file() and (not path.stat().st_size or archive.is_backup(path))):
        raise HostError(f"{name} exists and is not a backup. Name a new file.")
    try:
        descriptor, draft = tempfile.mkstemp(prefix=f".{path.name[:100]}.", dir=path.parent)  # Mode 600.
    except OSError as error:
        raise HostError(f"Cannot write into {path.parent}: {error.strerror}. Name another file.") from error
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
