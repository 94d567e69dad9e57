import pytest

from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict, revoke
from tenants.errors import NotAvailable, Refusal
from tenants.people import add_group, join_group
from tests.support.factories import as_files, document_at, folder_at, make_collection, make_member

PATHS = ["a.txt", "hr/b.txt", "hr/pay/c.txt", "hr2/d (1).txt"]


@pytest.fixture
def collection(member):
    return make_collection(member, {path: f"text of {path}" for path in PATHS})


@pytest.fixture
def reader(tenant, member, collection):
    reader = make_member(tenant)
    grant(actor=member, target=collection, holder=reader, role=Role.READER)
    return reader


def paths(scope):
    return list(scope.documents().order_by("path").values_list("path", flat=True))


def test_admins_and_sysadmins_read_nothing_without_a_grant(tenant, collection):
    admin = make_member(tenant, admin=True)
    admin.user.is_superuser = True
    admin.user.save()
    assert paths(Scope.for_member(admin)) == []


def test_a_locked_folder_hides_all_below_it_even_what_is_granted(member, collection, reader):
    hr, pay = folder_at(collection, "hr"), folder_at(collection, "hr/pay")
    restrict(actor=member, target=hr)
    restrict(actor=member, target=pay)
    grant(actor=member, target=pay, holder=reader, role=Role.READER)
    scope = Scope.for_member(reader)
    assert paths(scope) == ["a.txt", "hr2/d (1).txt"]
    assert {folder.path for folder in scope.folders()} == {"", "hr2"}
    grant(actor=member, target=hr, holder=reader, role=Role.READER)
    assert paths(scope) == PATHS


def test_a_restricted_document_opens_to_a_group(member, collection, reader):
    document = document_at(collection, "a.txt")
    restrict(actor=member, target=document)
    group = add_group(actor=None, name="Audit")
    grant(actor=member, target=document, holder=group, role=Role.READER)
    assert "a.txt" not in paths(Scope.for_member(reader))
    join_group(actor=None, group=group, member=reader)
    assert "a.txt" in paths(Scope.for_member(reader))


@pytest.mark.parametrize("how", ["revoked", "suspended", "removed"])
def test_a_lost_right_applies_to_a_scope_built_before(tenant, member, collection, reader, how):
    scope = Scope.for_member(reader)
    assert paths(scope) == PATHS
    if how == "revoked":
        revoke(actor=member, target=collection, holder=reader)
    elif how == "suspended":
        tenant.suspended = True
        tenant.save()
    else:
        reader.delete()
    assert paths(scope) == []


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("hr/**", ["hr/b.txt", "hr/pay/c.txt"]),
        ("hr", ["hr/b.txt", "hr/pay/c.txt"]),
        ("/hr/*", ["hr/b.txt"]),
        ("**/?.txt", PATHS[:3]),
        ("hr2/d (1).txt", ["hr2/d (1).txt"]),
        ("[", []),
    ],
)
def test_a_path_filter_keeps_what_matches(member, collection, pattern, expected):
    assert paths(Scope.for_member(member).narrow(path_filter=pattern)) == expected


def test_narrowing_never_widens(member, collection):
    other = make_collection(member, {"e.txt": "more"})
    narrow = Scope.for_member(member).narrow(folder=folder_at(collection, "hr"), subfolders=False)
    assert paths(narrow.narrow(collections=[collection.pk, other.pk], path_filter="**")) == ["hr/b.txt"]


def test_missing_and_forbidden_get_the_same_sentence(tenant, collection):
    scope = Scope.for_member(make_member(tenant))
    sentences = set()
    for name in (collection.name, "nothing"):
        with pytest.raises(NotAvailable) as refusal:
            scope.collection(name)
        sentences.add(str(refusal.value).replace(name, "NAME"))
    assert len(sentences) == 1


def test_a_reader_can_neither_share_nor_delete(collection, reader):
    with pytest.raises(Refusal, match="Owner"):
        grant(actor=reader, target=collection, holder=reader, role=Role.OWNER)
    with pytest.raises(Refusal, match="Editor"):
        delete_document(actor=reader, document=document_at(collection, "a.txt"))


def test_an_editor_cannot_write_over_what_they_cannot_read(member, collection, reader):
    grant(actor=member, target=collection, holder=reader, role=Role.EDITOR)
    restrict(actor=member, target=folder_at(collection, "hr"))
    restrict(actor=member, target=document_at(collection, "a.txt"))
    files = as_files(dict.fromkeys(["a.txt", "hr/b.txt", "hr/new/x.txt", "hr2/x.txt"], "mine"))
    result = import_files(actor=reader, collection=collection, files=files)
    assert [document.path for document in result.documents] == ["hr2/x.txt"]
    assert len(result.refused) == 3


def test_holds_follows_the_rights_of_the_moment_although_its_query_is_kept(tenant, member):
    owner = make_member(tenant)
    collection = make_collection(owner, {"a.txt": "One", "b/c.txt": "Two"})
    document = document_at(collection, "a.txt")

    def holds(content_id=document.content_id, **narrowing):
        return Scope.for_member(member).narrow(**narrowing).holds(document.pk, content_id)

    assert not holds()
    grant(actor=owner, target=collection, holder=member, role=Role.READER)
    assert holds()
    assert holds(collections=[collection.pk], path_filter="*.txt")
    assert not any([holds(content_id=0), holds(collections=[]), holds(path_filter="b/**")])
    revoke(actor=owner, target=collection, holder=member)
    assert not holds()
