import io
import os
import shutil
import zipfile

import pytest

from agents.profiles import change_profile
from knowledge.contents import parsed
from knowledge.metadata.values import metadata_of
from knowledge.models import Content, ParsedForm
from knowledge.sharing import restrict
from knowledge.sources.connections import sync_now
from knowledge.sources.models import Root
from knowledge.sources.roots import allow_root, withdraw_root
from tenants.errors import Refusal
from tests.guards.traces import tables_holding
from tests.knowledge.sources.following import Followed
from tests.support.assistant import Assistant
from tests.support.factories import document_at, drain, folder_at, make_member, make_tenant, step
from tests.support.web import signed_in


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.txt", text)
    return buffer.getvalue()


def test_additions_changes_moves_and_deletions_arrive(on_disk, share):
    followed = on_disk({"a/one.txt": "one", "a/two.txt": "two", "b/quoll.txt": "quoll", ".hidden": "x"})
    before = followed.documents()
    assert sorted(before) == ["a/one.txt", "a/two.txt", "b/quoll.txt"]
    assert metadata_of([before["a/one.txt"]])[before["a/one.txt"]]["source"] == "folder"
    assert followed.sync() == {}
    (share / "a/one.txt").rename(share / "first.txt")
    (share / "a/two.txt").write_text("second")
    shutil.rmtree(share / "b")
    (share / "new.txt").write_text("new")
    assert followed.sync() == {"added": 1, "changed": 1, "moved": 1, "deleted": 1}
    assert followed.documents()["first.txt"] == before["a/one.txt"]
    assert parsed(document_at(followed.collection, "a/two.txt")).text.strip() == "second"
    assert (followed.folders(), tables_holding("quoll")) == (["a"], [])


def test_a_file_or_archive_that_is_damaged_at_the_source_keeps_its_documents(on_disk, share):
    followed = on_disk({"a.txt": "good", "b.zip": zipped(one="one")})
    (share / "a.txt").write_bytes(b"")
    (share / "b.zip").write_bytes(b"damaged")
    followed.sync()
    kept = [document_at(followed.collection, path) for path in ("a.txt", "b.zip/one.txt")]
    assert [parsed(document).text.strip() for document in kept] == ["good", "one"]
    assert kept[0].replacement_failure == "empty"
    assert followed.remarks == {"not_replaced": (1, ["a.txt"])}
    (share / "b.zip").write_bytes(zipped(two="two"))
    followed.sync()
    assert followed.paths() == ["a.txt", "b.zip/two.txt"]


@pytest.mark.parametrize("name_is_reused", [False, True])
def test_a_restriction_by_hand_follows_a_renamed_folder(on_disk, share, name_is_reused):
    followed = on_disk({"hr/2024/pay.txt": "pay", "open.txt": "open"})
    reader = followed.reader()
    restrict(actor=followed.owner, target=folder_at(followed.collection, "hr"))
    (share / "hr").rename(share / "staff")
    (share / "staff/new.txt").write_text("new")
    if name_is_reused:
        (share / "hr").mkdir()
        (share / "hr/next.txt").write_text("next")
    sync_now(**followed.target)
    while step():
        assert (followed.paths(reader), followed.folders(reader)) == (["open.txt"], [])
    assert {"staff/2024/pay.txt", "staff/new.txt"} <= set(followed.paths(followed.owner))
    assert ("hr" in followed.folders()) == name_is_reused


def test_a_zip_file_is_followed_as_a_folder(on_disk, share):
    followed = on_disk({"a.zip": zipped(one="one", two="two")})
    (share / "a.zip").rename(share / "b.zip")
    assert followed.sync() == {"moved": 2}
    (share / "b.zip").write_bytes(zipped(one="one", three="three"))
    assert followed.sync() == {"added": 1, "deleted": 1}
    assert followed.paths() == ["b.zip/one.txt", "b.zip/three.txt"]


def test_odd_names_and_empty_files_are_accounted_for(on_disk):
    latin = os.fsdecode(b"Gr\xfc\xdfe.txt")
    followed = on_disk(
        {latin: "a", "Mu\u0308ller.txt": "b", "M\u00fcller.txt": "c", "..\\x.txt": "d", "e": ""}
    )
    assert followed.paths() == ["Gr\ufffd\ufffde.txt", "M\u00fcller.txt", "e"]
    assert document_at(followed.collection, "e").content.failure == "empty"
    assert followed.remarks == {"no_place": (1, [])}
    assert followed.sync() == {}


def test_a_missing_or_emptied_folder_deletes_nothing_until_the_owner_says_so(on_disk, share):
    followed = on_disk({"a/one.txt": "one"})
    shutil.rmtree(share)
    assert (followed.sync(), followed.source.problem) == ({}, "no_folder")
    (share / "a").mkdir(parents=True)
    assert (followed.sync(), followed.source.problem) == ({}, "empty")
    assert followed.paths() == ["a/one.txt"]
    assert (followed.sync(allow_empty=True), followed.status.error) == ({"deleted": 1}, "")


def test_a_subfolder_that_is_no_longer_mounted_keeps_its_documents(on_disk, share):
    followed = on_disk({"nas/one.txt": "one", "two.txt": "two"})
    nas = followed.source.items.get(name="nas")
    nas.marks["mount"] = True
    nas.save()
    (share / "nas/one.txt").unlink()
    assert (followed.sync(), followed.remarks) == ({}, {"not_listed": (1, ["nas"])})
    assert (followed.sync(allow_empty=True), followed.remarks) == ({"deleted": 1}, {})


def test_no_link_leads_out_of_the_root_even_if_it_comes_after_the_listing(on_disk, share, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "late.txt").write_text("bilby")
    (share / "folder").symlink_to(outside)
    (share / "file.txt").symlink_to(outside / "late.txt")
    followed = on_disk({"a/one.txt": "one"})
    (share / "a/late.txt").write_text("harmless")
    sync_now(**followed.target)
    step()
    shutil.rmtree(share / "a")
    (share / "a").symlink_to(outside)
    drain()
    assert followed.paths() == ["a/one.txt"]
    assert followed.remarks == {"link": (2, ["file.txt", "folder"]), "not_fetched": (1, ["a/late.txt"])}


def test_only_folders_under_the_tenants_own_roots_can_be_followed(member, share, tmp_path):
    (theirs := tmp_path / "share-of-theirs").mkdir()
    allow_root(actor=None, tenant=make_tenant(), path=str(theirs))
    (share / "link").symlink_to(theirs)
    followed = Followed(member)
    for path in (theirs, f"{share}/../{theirs.name}", share / "link", share / "missing", "share", "/\0"):
        with pytest.raises(Refusal, match="not a folder that a sysadmin has allowed"):
            followed.follow(kind="folder", location=str(path))
    allow_root(actor=None, tenant=member.tenant, path=str(share))
    with pytest.raises(Refusal, match="not a folder that a sysadmin has allowed"):
        followed.follow(kind="folder", location=str(share))


def test_a_root_overlaps_neither_another_tenants_nor_our_own_data(share, settings):
    (share / "inner").mkdir()
    for path in (share, share / "inner", share.parent, settings.HOME.path):
        with pytest.raises(Refusal, match="overlaps"):
            allow_root(actor=None, tenant=make_tenant(), path=str(path))


def test_a_withdrawn_root_stops_the_sync_and_keeps_the_documents(on_disk, share):
    followed = on_disk({"one.txt": "one"})
    withdraw_root(actor=None, root=Root.objects.get())
    (share / "two.txt").write_text("two")
    followed.sync()
    assert (followed.paths(), followed.source.problem) == (["one.txt"], "not_allowed")


def test_a_full_storage_is_named_without_naming_a_locked_file_and_tried_again(on_disk, share, tenant):
    followed = on_disk({"locked/one.txt": "one"})
    restrict(actor=None, target=folder_at(followed.collection, "locked"))
    for path in ("locked/two.txt", "three.txt"):
        (share / path).write_text(path)
    tenant.max_storage_mb = 0
    tenant.save()
    assert (followed.sync(), followed.remarks) == ({}, {"not_stored": (2, ["three.txt"])})
    tenant.max_storage_mb = None
    tenant.save()
    assert (followed.sync(), followed.remarks) == ({"added": 2}, {})


def test_checking_everything_reads_again_what_failed_for_the_machines_sake(on_disk):
    followed = on_disk({"one.txt": "one"})
    ParsedForm.objects.all().delete()
    Content.objects.update(state=Content.State.FAILED, failure="time")
    followed.sync(full=True)
    assert Content.objects.get().state == Content.State.READY


def test_a_profiles_path_filter_follows_a_folder_that_is_renamed_at_the_source(on_disk, share):
    followed = on_disk({"bills/a.txt": "a"})
    profile = Assistant.of(followed.owner, path_filter="bills/**").thread.profile
    (share / "bills").rename(share / "invoices")
    followed.sync()
    profile.refresh_from_db()
    assert profile.settings["path_filter"] == "invoices/**"


def test_a_profile_whose_filter_cannot_follow_the_source_refuses_until_it_is_saved(on_disk, share):
    followed = on_disk({"bills/a.txt": "a"})
    chat = Assistant.of(followed.owner, path_filter="bil*/**")
    (share / "bills").rename(share / "invoices")
    followed.sync()
    with pytest.raises(Refusal, match="renamed or moved at its source"):
        chat.ask()
    admin = make_member(followed.owner.tenant, admin=True)
    assert "Check the path filter" in signed_in(admin).get("/admin/agents/profile/").text
    change_profile(actor=admin, profile=chat.thread.profile, settings={"path_filter": "invoices/**"})
    assert chat.ask().run.state == "done"
