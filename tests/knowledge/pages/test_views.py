import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from knowledge.imports import import_files
from knowledge.models import Collection, Content, Role
from knowledge.pages import lists
from knowledge.pages.lists import DocumentCounts, list_folder
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, make_member
from tests.support.web import signed_in

PATHS = ["a/deep/1.txt", "a/2.txt", "b/3.txt", "c/4.txt", "5.txt", "6.txt"]


@pytest.fixture
def papers(member):
    return make_collection(member, dict.fromkeys(PATHS, "The same text."), name="papers")


@pytest.fixture
def client(member):
    return signed_in(member)


def address(view, folder=""):
    return reverse(f"knowledge:{view}", args=["papers"], query={"folder": folder})


def paths_of(collection):
    return set(Scope.for_system(collection).documents().values_list("path", flat=True))


def test_creating_a_collection_twice_makes_one(client):
    replies = [client.post(reverse("knowledge:add_collection"), {"title": "Verträge  25"}) for _ in range(2)]
    assert {reply.url for reply in replies} == {"/knowledge/collections/vertraege-25/"}
    assert Collection.objects.count() == 1


def test_each_uploaded_file_ends_in_a_visible_state_and_a_bad_one_harms_no_other(client, papers):
    files = {"new/<i>.txt": b"Fine.", "new/empty.txt": b"", "../out.txt": b"Out."}
    uploads = [SimpleUploadedFile("file", body) for body in files.values()]
    reply = client.post(address("upload", "b"), {"file": uploads, "path": list(files)}).json()
    assert (reply["stored"], [refused["path"] for refused in reply["refused"]]) == (2, ["../out.txt"])
    waiting = client.get(address("folder", "b/new")).text
    assert "2 being read" in waiting
    assert "every 1500ms" in waiting
    drain()
    done = client.get(address("folder", "b/new")).text
    assert "&lt;i&gt;.txt" in done
    assert "The file is empty." in done
    assert "every 1500ms" not in done


def test_pages_give_each_folder_and_document_once(member, papers, monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 2)
    pages = [list_folder(member, folder_at(papers, ""), page=number) for number in (1, 2, 3)]
    names = [[e.folder.name for e in page.folders] + [e.name for e in page.documents] for page in pages]
    assert names == [["a", "b"], ["c", "5.txt"], ["6.txt"]]


def test_counts_and_search_reach_any_depth_but_nothing_locked(member, papers):
    restrict(actor=None, target=folder_at(papers, "b"))
    restrict(actor=None, target=document_at(papers, "6.txt"))
    top = folder_at(papers, "")
    shown = list_folder(member, top)
    assert [(entry.folder.name, entry.counts.total) for entry in shown.folders] == [("a", 2), ("c", 1)]
    assert shown.counts == DocumentCounts(total=4)
    found = list_folder(member, top, words="TXT").documents
    assert [entry.name for entry in found] == ["5.txt", "a/2.txt", "a/deep/1.txt", "c/4.txt"]


def test_delete_is_offered_by_the_nearest_restriction(tenant, papers):
    reader = make_member(tenant)
    grant(actor=None, target=papers, holder=reader, role=Role.READER)
    for target, role in [
        (folder_at(papers, "a"), Role.EDITOR),
        (document_at(papers, "a/2.txt"), Role.READER),
    ]:
        restrict(actor=None, target=target)
        grant(actor=None, target=target, holder=reader, role=role)
    found = list_folder(reader, folder_at(papers, ""), words="txt").documents
    assert [entry.name for entry in found if entry.editable] == ["a/deep/1.txt"]


def test_the_number_of_queries_does_not_grow_with_the_list(client, member, papers):
    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(address("folder"))
            client.get(reverse("knowledge:collections"))
        return len(made)

    few = queries()
    more = {path: "The same text." for n in range(8) for path in (f"f{n}/x.txt", f"x{n}.txt")}
    import_files(actor=member, collection=papers, files=as_files(more))
    make_collection(member, {"x.txt": "The same text."})
    assert queries() == few


def test_a_folder_goes_with_all_below_it_unless_some_of_that_is_locked(client, papers):
    restrict(actor=None, target=document_at(papers, "b/3.txt"))
    assert client.post(address("delete_folder", "a")).status_code == 204
    assert client.post(address("delete_folder", "b")).status_code == 403
    assert client.post(address("delete_folder")).status_code == 400
    assert client.post(address("delete_collection")).status_code == 403
    assert paths_of(papers) == {"b/3.txt", "c/4.txt", "5.txt", "6.txt"}
    assert client.get(address("folder", "a/deep")).status_code == 404


def test_a_deleted_collection_leaves_no_content(client, papers):
    client.post(address("delete_collection"))
    assert (Collection.objects.count(), Content.objects.count()) == (0, 0)


@pytest.mark.parametrize("name", ["page.html", "picture.svg", "fake.pdf", 'Größe "1".txt'])
def test_an_original_comes_back_unchanged_and_never_as_active_content(client, member, name):
    body = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    document = document_at(make_collection(member, {name: body}), name)
    response = client.get(reverse("knowledge:original", args=[document.pk]))
    assert b"".join(response) == body
    assert response["Content-Type"] in ("text/plain; charset=utf-8", "application/octet-stream")
    assert "sandbox" in response["Content-Security-Policy"]
    assert response["X-Content-Type-Options"] == "nosniff"
