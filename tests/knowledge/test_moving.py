import io

import pytest

from knowledge.imports import import_files
from knowledge.models import Content, ParsedForm, Role
from knowledge.moves import destinations, move
from knowledge.replacement import read_again, replace_file
from knowledge.scope import Scope
from knowledge.search.models import Chunk, IndexedContent, TermList
from knowledge.sharing import grant, restrict
from tenants.errors import Forbidden, NotAvailable, Refusal
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, make_member

PATHS = ["a/b/deep.txt", "a/one.txt", "ab/other.txt", "hr/pay.txt"]


@pytest.fixture
def papers(member):
    collection = make_collection(member, dict.fromkeys(PATHS, "The same text."))
    restrict(actor=member, target=folder_at(collection, "hr"))
    return collection


@pytest.fixture
def editor(tenant, papers):
    editor = make_member(tenant)
    grant(actor=None, target=papers, holder=editor, role=Role.EDITOR)
    return editor


def paths_of(member):
    return sorted(Scope.for_member(member).documents().values_list("path", flat=True))


def assert_lineage_is_right(collection):
    scope = Scope.for_system(collection)
    for folder in scope.folders():
        assert folder.lineage == [*(folder.parent.lineage if folder.parent else []), folder.pk]
        assert not folder.parent or folder.path == f"{folder.parent.path}/{folder.name}".lstrip("/")
    for document in scope.documents():
        assert document.path == f"{document.folder.path}/{document.name}".lstrip("/")
        assert document.collection_id == collection.pk


def test_a_moved_folder_takes_all_below_it_along_and_comes_under_the_new_restriction(member, papers, editor):
    folder = folder_at(papers, "a")
    move(actor=editor, target=folder, name="Größe 100%")
    assert paths_of(editor) == ["Größe 100%/b/deep.txt", "Größe 100%/one.txt", "ab/other.txt"]
    move(actor=member, target=folder, into=folder_at(papers, "hr"), name="a")
    assert paths_of(editor) == ["ab/other.txt"]
    assert_lineage_is_right(papers)
    other = make_collection(member)
    move(actor=member, target=folder, into=folder_at(other, ""))
    assert paths_of(member) == PATHS
    assert paths_of(editor) == ["ab/other.txt"]
    assert_lineage_is_right(other)


def test_only_an_owner_moves_across_a_restriction_or_out_of_the_collection(member, papers, editor):
    hr, top = folder_at(papers, "hr"), folder_at(papers, "")
    assert hr not in destinations(editor, folder_at(papers, "a"))
    grant(actor=member, target=hr, holder=editor, role=Role.EDITOR)
    assert [folder.path for folder in destinations(editor, folder_at(papers, "a"))] == ["", "ab", "hr"]
    own = folder_at(make_collection(editor), "")
    for path, into in (("hr/pay.txt", top), ("a/one.txt", hr), ("a/one.txt", own)):
        with pytest.raises(Forbidden, match="only an owner"):
            move(actor=editor, target=document_at(papers, path), into=into)
    move(actor=editor, target=document_at(papers, "hr/pay.txt"), name="wages.txt")
    move(actor=member, target=document_at(papers, "hr/wages.txt"), into=top)
    assert "wages.txt" in paths_of(editor)


def test_a_move_never_changes_or_overwrites_what_its_author_cannot_read(member, papers, editor):
    restrict(actor=member, target=document_at(papers, "a/b/deep.txt"))
    with pytest.raises(Forbidden, match="everything"):
        move(actor=editor, target=folder_at(papers, "a"), name="new")
    with pytest.raises(NotAvailable):
        move(actor=editor, target=folder_at(papers, "ab"), name="hr")
    one = document_at(papers, "a/one.txt")
    with pytest.raises(NotAvailable):
        move(actor=editor, target=one, into=folder_at(papers, "a/b"), name="deep.txt")
    assert paths_of(member) == PATHS


def test_an_impossible_move_is_refused_with_its_cause(member, papers):
    for path, into, name, cause in [
        ("a", "a/b", None, "into itself"),
        ("a", "", "ab", "exists there already"),
        ("a", "", "x/y", "without slashes"),
        ("a", "", " ", "without slashes"),
        ("a", "", "..", "leads out"),
        ("a", "", "x" * 1995, "at most 2000 bytes"),
        ("", "a", None, "top folder"),
    ]:
        with pytest.raises(Refusal, match=cause):
            move(actor=member, target=folder_at(papers, path), into=folder_at(papers, into), name=name)
    assert paths_of(member) == PATHS


def test_the_editor_of_a_restricted_document_replaces_it_without_a_right_to_its_folder(member, papers):
    document, person = document_at(papers, "a/one.txt"), make_member(member.tenant)
    restrict(actor=member, target=document)
    grant(actor=member, target=papers, holder=person, role=Role.READER)
    grant(actor=member, target=document, holder=person, role=Role.EDITOR)
    replace_file(actor=person, document=document, opener=lambda: io.BytesIO(b"New."))
    drain()
    replaced = document_at(papers, "a/one.txt")
    assert (replaced.pk, replaced.restricted, replaced.content.size) == (document.pk, True, 4)
    assert import_files(actor=person, collection=papers, files=as_files({"a/two.txt": "New."})).refused


def test_a_failed_file_is_read_again_from_what_was_stored(member, papers):
    document = document_at(papers, "a/one.txt")
    with pytest.raises(Refusal, match="Only an unreadable"):
        read_again(actor=member, document=document)
    for made_by_reading in (ParsedForm, IndexedContent, Chunk, TermList):
        made_by_reading.objects.all().delete()
    Content.objects.update(state=Content.State.FAILED, failure="damaged")
    read_again(actor=member, document=document)
    drain()
    assert document_at(papers, "a/one.txt").content.state == Content.State.READY
