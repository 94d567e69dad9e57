import io
import os
import time
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from jobs.models import Run
from knowledge import orphan_files
from knowledge.datasets.models import Load, Sheet
from knowledge.models import Content
from knowledge.storage import STORING, store_file
from tenants.models import Tenant
from tests.support.factories import document_at, drain, make_collection


@pytest.fixture
def aged(tenant, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    Tenant.objects.filter(pk=tenant.pk).update(created_at=timezone.now() - timedelta(days=30))


def long_ago(monkeypatch, make):
    with monkeypatch.context() as patch:
        patch.setattr("knowledge.storage.time", lambda: time.time() - 8 * 86400)
        return make()


def stray():
    return store_file(io.BytesIO(b"Left by a crash"))


def test_only_an_old_file_of_this_database_that_no_row_names_is_swept(tenant, member, aged, monkeypatch):
    foreign = long_ago(monkeypatch, stray)
    Tenant.objects.filter(pk=tenant.pk).update(created_at=timezone.now() - timedelta(days=20))
    document = document_at(long_ago(monkeypatch, lambda: make_collection(member, {"a.md": "A"})), "a.md")
    left, table, young = long_ago(monkeypatch, stray), long_ago(monkeypatch, stray), stray()
    empty = {"loader_version": 1, "header_row": 1, "rows": 0, "columns": [], "notes": [], "head": []}
    sheet = Sheet.objects.create(document=document)
    Load.objects.create(sheet=sheet, content=document.content, file=table, one_of_several=False, **empty)
    other = default_storage.save(f"{tenant.pk}/notes-1-2", io.BytesIO(b"Put here by hand"))

    orphan_files.start_due_sweeps()
    orphan_files.start_due_sweeps()
    drain()

    assert [run.state for run in Run.objects.filter(kind=orphan_files.LEFTOVERS)] == ["done"]
    assert not default_storage.exists(left)
    assert all(map(default_storage.exists, [foreign, document.content.file.name, table, young, other]))


def test_nothing_is_swept_while_a_transaction_that_stores_files_is_open(tenant, aged, services, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("knowledge.storage.STORING", "another lock:{}")
        name = long_ago(monkeypatch, stray)
    with psycopg.connect(services.database_url) as upload:
        lock = "SELECT pg_advisory_xact_lock_shared(hashtextextended(%s, 0))"
        upload.execute(lock, [STORING.format(tenant.pk)])
        orphan_files.start_due_sweeps()
        drain()
    assert default_storage.exists(name)


def test_files_and_their_folder_are_forced_to_disk_before_their_batch_commits(member, aged, monkeypatch):
    forced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: forced.append(os.fstat(descriptor).st_ino))
    monkeypatch.setattr("tests.support.factories.drain", lambda: None)
    make_collection(member, {"a.md": "A", "b.md": "B"})
    files = [Path(content.file.path) for content in Content.objects.all()]
    wanted = [*files, files[0].parent, files[0].parents[1]]
    assert sorted(forced) == sorted(path.stat().st_ino for path in wanted)
    assert Path(default_storage.path(stray())).stat().st_ino in forced
