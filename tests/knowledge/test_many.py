from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.admin_access import appoint_owner
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant
from tenants.models import Group
from tests.support.asking import Chat
from tests.support.factories import folder_at, make_collection, make_member
from tests.support.large_library import fill
from tests.support.web import signed_in


def test_the_scope_counts_what_a_count_in_python_does(member):
    readable = fill(folder_at(make_collection(member), ""), member, folders=200, documents=2000, groups=20)
    assert 500 < Scope.for_member(member).documents().count() == readable < 1900


def test_lists_make_as_many_queries_for_many_entries_as_for_few(tenant, member):
    papers, client = make_collection(member, name="papers"), signed_in(member)
    top, admin = folder_at(papers, ""), make_member(tenant, admin=True)

    def grow(name, size):
        fill(top, member, folders=size, documents=8 * size, groups=size, name=name)
        for group in Group.objects.all():
            grant(actor=None, target=papers, holder=group, role=Role.READER)
        for _ in range(size // 5):
            make_collection(member)
            appoint_owner(actor=admin, folder=top, holder=make_member(tenant))
            Chat.of(member)

    grow("few", 8)
    lists = ["collections", "folders", "documents", "holders", "appointed-owners", "profiles", "threads"]
    urls = [
        "/knowledge/",
        "/knowledge/collections/papers/",
        "/knowledge/collections/papers/?q=pdf",
        f"/knowledge/folders/{top.pk}/access/",
        *(f"/api/{name}/?page_size=500" for name in lists),
        *(f"/api/collections/papers/{name}/" for name in ("grants", "readers")),
    ]

    def measure():
        queries, sizes = {}, {}
        for url in urls:
            with CaptureQueriesContext(connection) as captured:
                response = client.get(url)
            assert response.status_code == 200
            queries[url], sizes[url] = len(captured), len(response.content)
        return queries, sizes

    few, small = measure()
    grow("many", 24)
    many, large = measure()
    assert many == few
    assert not [url for url in urls if large[url] <= small[url]]
