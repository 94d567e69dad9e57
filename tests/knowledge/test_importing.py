from pathlib import Path

from jobs.models import Run
from knowledge.contents import parsed
from knowledge.documents import delete_document
from knowledge.failures import failure_of
from knowledge.imports import files_under, import_files
from knowledge.models import Content, ParsedForm, Role
from knowledge.sharing import grant, restrict
from tests.support.factories import as_files, document_at, drain, make_collection, make_member


def put(member, collection, files):
    return import_files(actor=member, collection=collection, files=as_files(files))


def test_an_unreadable_file_is_listed_with_its_reason_and_harms_no_other(member):
    collection = make_collection(member, {"a.pdf": b"%PDF-1.7 broken", "b.txt": b"", "c.txt": "fine"})
    assert "damaged" in failure_of(document_at(collection, "a.pdf").content)
    assert "empty" in failure_of(document_at(collection, "b.txt").content)
    assert parsed(document_at(collection, "c.txt")).text.strip() == "fine"


def test_an_unchanged_or_identical_file_is_not_read_again(member):
    collection = make_collection(member, {"a.txt": "same"})
    assert put(member, collection, {"a.txt": "same", "copy.txt": "same"}).runs == []
    assert Content.objects.count() == 1


def test_a_changed_file_replaces_the_old_one_only_once_it_is_read(member):
    collection = make_collection(member, {"a.txt": "old"})
    put(member, collection, {"a.txt": "new"})
    assert parsed(document_at(collection, "a.txt")).text.strip() == "old"
    drain()
    assert parsed(document_at(collection, "a.txt")).text.strip() == "new"
    assert Content.objects.count() == 1


def test_a_content_goes_with_its_last_document(member, django_capture_on_commit_callbacks):
    collection = make_collection(member, {"a.txt": "same", "b.txt": "same"})
    stored = Path(Content.objects.get().file.path)
    for path, kept in (("a.txt", True), ("b.txt", False)):
        with django_capture_on_commit_callbacks(execute=True):
            delete_document(actor=member, document=document_at(collection, path))
        assert (stored.exists(), ParsedForm.objects.exists()) == (kept, kept)


def test_a_document_deleted_in_mid_import_leaves_nothing(member):
    collection = make_collection(member)
    delete_document(actor=member, document=put(member, collection, {"a.txt": "gone"}).documents[0])
    drain()
    assert (Content.objects.count(), Run.objects.get().state) == (0, Run.State.DONE)


def test_paths_get_one_spelling_and_cannot_leave_the_collection(member):
    result = put(member, make_collection(member), {"\\x\\Mu\u0308ller.txt": "a", "../up.txt": "b"})
    assert [document.path for document in result.documents] == ["x/Müller.txt"]
    assert [path for path, _ in result.refused] == ["../up.txt"]


def test_a_folder_is_walked_without_hidden_files_or_circles_and_names_broken_links(member, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.txt").write_text("a")
    (tmp_path / ".DS_Store").write_text("junk")
    (tmp_path / "sub" / "circle").symlink_to(tmp_path)
    (tmp_path / "broken.txt").symlink_to(tmp_path / "nowhere")
    result = import_files(actor=member, collection=make_collection(member), files=files_under(tmp_path))
    assert {d.path: d.content.failure for d in result.documents} == {
        "broken.txt": "not_opened",
        "sub/a.txt": "",
    }


def test_the_right_to_one_restricted_document_does_not_open_its_folder_to_the_same_upload(member):
    collection = make_collection(member, {"a.txt": "old"})
    guest = make_member(member.tenant)
    grant(actor=None, target=collection, holder=guest, role=Role.READER)
    restrict(actor=None, target=(document := document_at(collection, "a.txt")))
    grant(actor=None, target=document, holder=guest, role=Role.EDITOR)
    result = put(guest, collection, {"a.txt": "new", "b.txt": "new"})
    assert ([one.path for one in result.documents], [path for path, _ in result.refused]) == (
        ["a.txt"],
        ["b.txt"],
    )
