"""Checks at the start that this process has the same secret and files as the others on its database."""

import os
import sys
from typing import Any

import psycopg
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils.crypto import salted_hmac
from psycopg import sql

from host.errors import HostError
from ops.s3 import uses_s3

# The secret's fingerprint is stored as a comment on the session table, so it needs no table of its own.
_MARK = "SELECT obj_description(to_regclass('django_session'), 'pg_class')"
_NEWEST_FILES = "SELECT file FROM knowledge_content WHERE file <> '' ORDER BY id DESC LIMIT 5"


def require_shared_secret() -> None:
    """With an external database and file store, a secret only in this home would die with the machine."""
    if uses_s3() and not os.environ.get("AUSLESE_SECRET_KEY"):
        raise HostError(
            "With DATABASE_URL and AUSLESE_S3_URL, set AUSLESE_SECRET_KEY, the same for every process.\n"
            "For a new installation, make one with `openssl rand -hex 32`. An existing one has its key in "
            "secrets/django, in its home folder and in its backups."
        )


def reach_file_store() -> None:
    if uses_s3():
        storage: Any = default_storage
        try:
            if storage.ensure_bucket():
                print(f"Made the bucket {storage.bucket_name}.", file=sys.stderr)
        except (OSError, ValueError) as error:
            raise HostError(
                f"Cannot use the bucket in AUSLESE_S3_URL: {getattr(error, 'strerror', error)}\n"
                "Check the address, AUSLESE_S3_ACCESS_KEY, AUSLESE_S3_SECRET_KEY and AUSLESE_S3_REGION."
            ) from error


def require_same_secret(owner: psycopg.Connection, *, may_mark: bool) -> None:
    wanted = _mark_of(settings.SECRET_KEY)
    if owner.execute(_MARK).fetchone() == (wanted,):
        return
    with owner.transaction():
        owner.execute("SELECT pg_advisory_xact_lock(hashtextextended('auslese.secret', 0))")
        found = owner.execute(_MARK).fetchone()
        if found not in ((None,), (wanted,)) and os.environ.get("AUSLESE_REPLACE_SECRET_KEY") != "1":
            raise HostError(
                "The database in DATABASE_URL is used with another secret key than this process has.\n"
                "Set AUSLESE_SECRET_KEY to the other processes' value, or to the content of secrets/django "
                "in the first home folder or in a backup. If that key is lost, start once with "
                "AUSLESE_REPLACE_SECRET_KEY=1: everybody is signed out, and stored keys and second factors "
                "must be set up again."
            )
        if may_mark:
            mark_secret(owner, settings.SECRET_KEY)


def mark_secret(owner: psycopg.Connection, secret: str) -> None:
    owner.execute(sql.SQL("COMMENT ON TABLE django_session IS {}").format(_mark_of(secret)))


def _mark_of(secret: str) -> str:
    # The salt is stored in every installation, so it cannot follow the module's name.
    return salted_hmac("config.launch.sharing", "", secret, algorithm="sha256").hexdigest()


def warn_of_other_files(owner: psycopg.Connection) -> None:
    """Only a warning, so that an installation which has really lost its files can still start."""
    names = [name for (name,) in owner.execute(_NEWEST_FILES)]
    if names and not any(map(default_storage.exists, names)):
        print(
            "The database names files that this process cannot find. Give every process the same "
            "AUSLESE_S3_URL. To move files from a home folder into a bucket, use `auslese backup` and "
            "`auslese restore`.",
            file=sys.stderr,
        )
