"""Deletes stored files that no row refers to, left by a crash during an upload or after a deletion.

A row gets a file name from the transaction that stores the file, or from a row that it has locked. Once the
storing transactions have ended, an unreferenced file can never be needed.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import timedelta
from typing import Any, cast

from django.apps import apps
from django.core.cache import cache
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.models import Queue
from jobs.runs import add_job, starting
from jobs.work import Work, job
from knowledge.storage import mark_of, none_being_stored, stored_at
from tenants.isolation import in_tenant
from tenants.models import Tenant, TenantModel

LEFTOVERS = "knowledge.leftovers"
# A grace period, in case an older copy of the database was restored by mistake.
GRACE = timedelta(days=7)
PAUSE = timedelta(days=1)
AT_ONCE = 1000


def start_due_sweeps() -> None:
    # Redis may forget the key, which only brings the next sweep forward.
    if cache.add(LEFTOVERS, True, PAUSE.total_seconds()):
        tenants = Tenant.objects.filter(suspended=False, created_at__lt=timezone.now() - GRACE)
        for pk in tenants.values_list("pk", flat=True):
            with in_tenant(pk), starting(LEFTOVERS, member=None) as run:
                add_job(run, LEFTOVERS)


def _names_in(folder: str) -> Iterator[str]:
    if not isinstance(default_storage, FileSystemStorage):
        yield from cast(Any, default_storage).names_in(folder)
        return
    with suppress(FileNotFoundError), os.scandir(default_storage.path(folder)) as entries:
        yield from (f"{folder}/{entry.name}" for entry in entries)


def _names_in_use() -> list[QuerySet[Any, str]]:
    tables: list[Any] = [model for model in apps.get_models() if issubclass(model, TenantModel)]
    return [
        table._default_manager.order_by().values_list("file", flat=True)
        for table in tables
        if any(field.name == "file" for field in table._meta.fields)
    ]


def _candidates(tenant: Tenant) -> list[str]:
    """Compared in a temporary database, because there may be millions."""
    mark, before = mark_of(tenant.created_at), time.time() - GRACE.total_seconds()
    old = (name for name in _names_in(str(tenant.pk)) if (at := stored_at(name, mark)) and at < before)
    with closing(sqlite3.connect("")) as files:
        files.execute("CREATE TABLE old (name PRIMARY KEY)")
        files.executemany("INSERT OR IGNORE INTO old VALUES (?)", zip(old))
        with transaction.atomic():
            for names in _names_in_use():
                files.executemany("DELETE FROM old WHERE name = ?", zip(names.iterator()))
        return [name for (name,) in files.execute("SELECT name FROM old LIMIT ?", [AT_ONCE])]


@job(LEFTOVERS, Queue.CPU)
def remove_leftovers(work: Work) -> None:
    if not (unused := set(_candidates(Tenant.objects.get(pk=work.run.tenant_id)))):
        return
    with transaction.atomic():
        if not none_being_stored():
            return
    for names in _names_in_use():
        unused -= set(names.filter(file__in=unused))
    for name in unused:
        default_storage.delete(name)
