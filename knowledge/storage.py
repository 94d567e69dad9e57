"""Stores a tenant's files durably, within its quota and the free disk space."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from pathlib import Path
from time import time
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.db.models import Sum
from django.utils.translation import gettext as _

from host.disk import fsync_files, has_room, is_disk_full_error
from knowledge.models import Content, Document
from tenants.ceilings import ceiling
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id

MB = 2**20
# A shared lock, held by a tenant's transactions while they have files that no committed row refers to.
STORING = "storing:{}"
_HOLD = """
SELECT created_at, pg_advisory_xact_lock_shared(hashtextextended(%s, 0)) FROM tenants_tenant WHERE id = %s
"""
_unforced: ContextVar[list[str] | None] = ContextVar("unforced", default=None)


def stored_bytes() -> int:
    """The current tenant's original files, identical ones once, and the datasets' rows sent by REST."""
    files = Content.objects.exclude(file="").aggregate(bytes=Sum("size"))["bytes"] or 0
    rows = Document.objects.aggregate(bytes=Sum("sheets__batches__size"))["bytes"] or 0
    return files + rows


def disk_is_full() -> Refusal:
    return Refusal(
        _(
            "The server's disk is full, so this was not stored. Ask a sysadmin to free some space, then send "
            "it again."
        )
    )


def store_file(file: IO[bytes], prefix: str = "") -> str:
    """Its name, for a row of the same transaction. A file that does not fit leaves nothing behind."""
    name = f"{prefix or name_prefix()}-{int(time()):x}-{uuid.uuid4().hex}"
    size = file.seek(0, 2)
    file.seek(0)
    # The embedded database needs room for what is read from the file, wherever the file itself goes.
    folders = [settings.HOME.path / "postgres"]
    folders += [Path(default_storage.location)] if isinstance(default_storage, FileSystemStorage) else []
    if not all(has_room(folder, size) for folder in folders):
        raise disk_is_full()
    try:
        name = default_storage.save(name, File(file))
        if (batch := _unforced.get()) is None:
            _fsync([name])
        else:
            batch.append(name)
    except OSError as error:
        if not is_disk_full_error(error):
            raise
        default_storage.delete(name)
        raise disk_is_full() from None
    return name


def mark_of(tenant_created_at: datetime) -> str:
    """A marker in file names that distinguishes this tenant from one with the same id in another database."""
    return f"{round(tenant_created_at.timestamp() * 1000):x}"


def name_prefix() -> str:
    """For the files that this transaction stores."""
    tenant = current_tenant_id()
    with connection.cursor() as cursor:
        cursor.execute(_HOLD, [STORING.format(tenant), tenant])
        mark = mark_of(cursor.fetchone()[0])
    return f"{tenant}/{mark}"


def stored_at(name: str, mark: str) -> int | None:
    """In seconds since 1970. None for a file that `store_file` did not name for the tenant of this mark."""
    found = re.fullmatch(rf"\d+/{mark}-([0-9a-f]+)-[0-9a-f]{{32}}", name)
    return int(found[1], 16) if found else None


def none_being_stored() -> bool:
    """Whether all the tenant's transactions that stored a file have ended. Needs a short transaction."""
    with connection.cursor() as cursor:
        lock = STORING.format(current_tenant_id())
        cursor.execute("SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))", [lock])
        return bool(cursor.fetchone()[0])


@contextmanager
def batched_fsync() -> Iterator[None]:
    """Batches fsync calls inside a transaction, so the file system commits its journal once for all files."""
    names: list[str] = []
    token = _unforced.set(names)
    try:
        yield
    finally:
        _unforced.reset(token)
    try:
        _fsync(names)
    except OSError as error:
        for name in names:
            default_storage.delete(name)
        if is_disk_full_error(error):
            raise disk_is_full() from None
        raise


def _fsync(names: list[str]) -> None:
    """So that a power failure cannot leave a row without its file. S3 is durable once it has answered."""
    if names and isinstance(default_storage, FileSystemStorage):
        fsync_files([Path(default_storage.path(name)) for name in names])


class Room:
    """What is left of the tenant's quota, for the transaction that stores the files."""

    def __init__(self) -> None:
        self._most, self._taken = ceiling("max_storage_mb"), 0
        if self._most is not None:
            with connection.cursor() as cursor:
                # Two uploads at once must not both take the last free space.
                lock = f"storage:{current_tenant_id()}"
                cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [lock])

    @cached_property
    def _used(self) -> int:
        return stored_bytes()

    def take(self, sha256: str, size: int) -> None:
        """Refuses a new file that does not fit."""
        if self._most is None or Content.objects.filter(sha256=sha256, dataset=False).exists():
            return
        if self._used + self._taken + size > self._most * MB:
            message = _(
                "The file does not fit into this tenant's storage of %(limit)s MB. Delete documents, or ask "
                "a sysadmin for more."
            )
            raise Refusal(message % {"limit": self._most})
        self._taken += size
