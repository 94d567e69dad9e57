"""How much a tenant stores, its ceiling, and the disk's."""

import uuid
from collections.abc import Callable
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.db.models import Sum
from django.utils.translation import gettext as _

from host.disk import has_room, means_full
from knowledge.models import Content
from tenants.ceilings import ceiling
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id

MB = 2**20
# What other apps store for the current tenant that came from its people, and not as a file.
further_bytes: list[Callable[[], int]] = []


def stored_bytes() -> int:
    """The current tenant's original files. Identical ones are stored, and counted, once."""
    files = Content.objects.exclude(file="").aggregate(bytes=Sum("size"))["bytes"] or 0
    return files + sum(count() for count in further_bytes)


def disk_is_full() -> Refusal:
    return Refusal(
        _(
            "The server's disk is full, so this was not stored. Ask a sysadmin to free some space, then send "
            "it again."
        )
    )


def store_file(file: IO[bytes]) -> str:
    """Its name in the current tenant's storage. A file that does not fit leaves nothing behind."""
    name = f"{current_tenant_id()}/{uuid.uuid4().hex}"
    size = file.seek(0, 2)
    file.seek(0)
    # The embedded database needs room for what is read from the file, wherever the file itself goes.
    folders = [settings.HOME.path / "postgres"]
    folders += [Path(default_storage.location)] if isinstance(default_storage, FileSystemStorage) else []
    if not all(has_room(folder, size) for folder in folders):
        raise disk_is_full()
    try:
        return default_storage.save(name, File(file))
    except OSError as error:
        if not means_full(error):
            raise
        default_storage.delete(name)
        raise disk_is_full() from None


def require_room(sha256: str, size: int) -> None:
    """Refuse a new file that does not fit. Call it in the transaction that stores the file."""
    most = ceiling("max_storage_mb")
    if most is None:
        return
    with connection.cursor() as cursor:
        # Two uploads at once must not both take the last free space.
        cursor.execute(
            "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"storage:{current_tenant_id()}"]
        )
    if (
        not Content.objects.filter(sha256=sha256, dataset=False).exists()
        and stored_bytes() + size > most * MB
    ):
        message = _(
            "The file does not fit into this tenant's storage of %(limit)s MB. Delete documents, or ask a "
            "sysadmin for more."
        )
        raise Refusal(message % {"limit": most})
