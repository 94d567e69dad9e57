import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from jobs.models import Run
from knowledge.deletion import delete_collection, delete_folder
from knowledge.documents import create_folder, delete_document
from knowledge.imports import import_files
from knowledge.moves import move
from knowledge.sources import terminal
from knowledge.sources.connections import change_source, sync_now, unfollow
from knowledge.sources.models import NextSync
from knowledge.sources.sync_run import SYNC, start_due_syncs
from ops.worker import SCHEDULED
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tests.knowledge.sources.following import Followed
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, step
from tests.support.web import signed_in


def sweep(*, overdue):
    if overdue:
        NextSync.objects.update(at=timezone.now() - timedelta(seconds=1))
    with in_tenant(None):
        start_due_syncs()
    return Run.objects.filter(kind=SYNC, ended_at=None).count()


def test_the_sweeper_starts_a_sync_when_it_is_due_and_never_a_second(on_disk, share):
    assert start_due_syncs in SCHEDULED
    followed = on_disk({"one.txt": "one"})
    (share / "two.txt").write_text("two")
    assert [sweep(overdue=False), sweep(overdue=True), sweep(overdue=True)] == [0, 1, 1]
    assert sync_now(**followed.target) == Run.objects.get(kind=SYNC, ended_at=None)
    drain()
    assert followed.paths() == ["one.txt", "two.txt"]
    change_source(**followed.target, interval_minutes=0)
    assert sweep(overdue=True) == 0


def test_syncs_that_found_nothing_leave_no_runs_behind(on_disk):
    followed = on_disk({})
    followed.sync()
    followed.sync()
    assert Run.objects.count() == 1


def test_files_cannot_be_changed_by_hand_until_following_ends(on_disk, member, share):
    followed, other = on_disk({"a/one.txt": "one"}), make_collection(member, {"mine.txt": "mine"})
    document, folder = document_at(followed.collection, "a/one.txt"), folder_at(followed.collection, "a")
    changes = [
        lambda: import_files(**followed.target, files=as_files({"b/two.txt": "two"})).raise_refusal(),
        lambda: create_folder(actor=member, parent=folder, name="new"),
        lambda: move(actor=member, target=document_at(other, "mine.txt"), into=folder),
        lambda: move(actor=member, target=document, name="renamed.txt"),
        lambda: delete_document(actor=member, document=document),
        lambda: delete_folder(actor=member, folder=folder),
    ]
    for change in changes:
        with pytest.raises(Refusal, match="follows a source"):
            change()
    assert followed.folders() == ["a"]
    unfollow(**followed.target)
    assert followed.paths() == ["a/one.txt"]
    with pytest.raises(Refusal, match="Only an empty collection"):
        followed.follow(kind="folder", location=str(share))
    page = (
        signed_in(followed.target["actor"])
        .get(reverse("knowledge:source", args=[followed.target["collection"].name]))
        .text
    )
    assert "Only an empty collection" in page
    assert 'name="location"' not in page
    for change in changes:
        change()


@pytest.mark.parametrize("end", [unfollow, delete_collection])
def test_a_sync_ends_with_its_source(member, share, end):
    (share / "one.txt").write_text("one")
    followed = Followed(member).follow(kind="folder", location=str(share))
    step()
    end(**followed.target)
    drain()
    assert not Run.objects.filter(ended_at=None).exists()
    assert Followed(member).paths(member) == []


def test_the_commands_follow_sync_and_report(tenant, tmp_path, monkeypatch):
    def run(name, *arguments):
        call_command(name, *arguments, f"--tenant={tenant.slug}", stdout=(out := io.StringIO()), stderr=out)
        return out.getvalue()

    monkeypatch.setattr(terminal, "sleep", lambda _seconds: drain())
    (tmp_path / "one.txt").write_text("one")
    with pytest.raises(CommandError, match="allowed"):
        run("follow", str(tmp_path), "--collection=files")
    run("allow_folder", str(tmp_path))
    assert "1 added" in run("follow", str(tmp_path), "--collection=files")
    with pytest.raises(CommandError, match="follows a source"):
        run("ingest", str(tmp_path), "--collection=files")
    (tmp_path / "one.txt").unlink()
    with pytest.raises(CommandError, match="nothing was deleted"):
        run("sync", "--collection=files")
    assert "1 deleted" in run("sync", "--collection=files", "--allow-empty")
    run("unfollow", "--collection=files")
    with pytest.raises(CommandError, match="follows no source"):
        run("sync", "--collection=files", "--status")
