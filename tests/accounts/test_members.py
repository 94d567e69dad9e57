import pytest

from accounts.groups import groups_of, save_group
from accounts.keys import add_key, key_in
from administration.members import change_member, remove_member
from agents.blueprints import enable_blueprint
from agents.models import Thread
from agents.profiles import add_profile
from agents.threads import ask, start_thread
from jobs.runs import starting
from knowledge.appointments import appointments_for
from knowledge.models import Collection, Role
from knowledge.permissions import has_role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import AuditEntry
from tenants.people import add_member
from tests.accounts.steps import JSON
from tests.support.factories import (
    as_files,
    document_at,
    drain,
    folder_at,
    make_collection,
    make_member,
    make_tenant,
)
from tests.support.web import signed_in


def test_removal_hands_over_what_the_member_owned_but_not_what_has_another_owner(tenant, admin, member):
    heir, colleague = make_member(tenant), make_member(tenant)
    collection = make_collection(member, {"own/a.txt": "a", "both/b.txt": "b", "c.txt": "c"})
    grant(actor=member, target=collection, holder=colleague, role=Role.READER)
    both = folder_at(collection, "both")
    for target in (folder_at(collection, "own"), both, document_at(collection, "c.txt")):
        restrict(actor=member, target=target)
    grant(actor=member, target=both, holder=colleague, role=Role.OWNER)

    signed_in(admin).post(f"/admin/tenants/member/{member.pk}/delete/", {"heir": heir.pk})

    assert {document.path for document in Scope.for_member(heir).documents()} == {"own/a.txt", "c.txt"}
    assert has_role(heir, collection, Role.OWNER)
    assert {told.place_name for told in appointments_for(heir)} == {
        collection.title,
        f"{collection.title}/own",
    }
    assert AuditEntry.objects.get(action="document.handed_over").actor == admin.user.email
    assert not Scope.for_member(add_member(actor=None, tenant=tenant, user=member.user)).documents()


def test_removal_ends_keys_groups_and_threads_in_this_tenant_only(tenant, admin, member):
    save_group(actor=admin, name="Ours", members=[member])
    secret = add_key(actor=member, member=member, name="script")[1]
    enable_blueprint(actor=None, name="knowledge-extraction")
    profile = add_profile(actor=None, slug="tables", template="document-tables")
    ask(thread=start_thread(member=member, profile=profile), text="All rows", files=as_files({"a.txt": "a"}))
    there = add_member(actor=None, tenant=make_tenant(), user=member.user)
    with in_tenant(there.tenant_id):
        kept = save_group(actor=None, name="Theirs", members=[there])

    remove_member(actor=admin, member=member, heir=admin)
    drain()

    assert key_in(f"Bearer {secret}") is None
    assert (Thread.objects.count(), Collection.objects.count()) == (0, 0)
    assert list(there.user.groups.all()) == [kept.auth_group]


def test_removal_ends_open_runs_outside_threads(admin, member):
    with starting("some work", member=member) as run:
        pass
    type(run).objects.update(state="running")
    remove_member(actor=admin, member=member, heir=admin)
    run.refresh_from_db()
    assert (run.state, "removed" in run.error) == ("failed", True)


def test_the_last_admin_stays(admin, member):
    with pytest.raises(Refusal, match="last admin"):
        remove_member(actor=admin, member=admin, heir=member)
    with pytest.raises(Refusal, match="last admin"):
        change_member(actor=admin, member=admin, is_admin=False)


def test_the_api_manages_groups_and_roles_but_no_address(admin, member):
    client, email = signed_in(admin), member.user.email
    group = client.post("/api/admin/groups/", {"name": "A", "members": [email], "claim": "a"}, **JSON).json()
    changed = client.patch(f"/api/admin/groups/{group['id']}/", {"name": "B"}, **JSON).json()
    assert changed == {"id": group["id"], "name": "B", "members": [email], "claim": "a"}
    client.post("/api/admin/groups/", {"name": "C"}, **JSON)
    change = {"is_admin": True, "groups": ["C"], "email": "mine@example.com"}
    shown = client.patch(f"/api/admin/members/{member.pk}/", change, **JSON).json()
    assert (shown["email"], shown["is_admin"], shown["groups"]) == (email, True, ["C"])


def test_forms_take_no_member_or_group_of_another_tenant(tenant, admin, member):
    save_group(actor=admin, name="Ours")
    outsider = make_member(make_tenant())
    with in_tenant(outsider.tenant_id):
        theirs = save_group(actor=None, name="Theirs")
    for path, form in (
        (f"tenants/member/{member.pk}/change", {"groups": [theirs.pk]}),
        (f"tenants/member/{member.pk}/delete", {"heir": outsider.pk}),
        ("tenants/group/add", {"name": "New", "members": [outsider.pk]}),
        ("accounts/invitation/add", {"email": "new@example.com", "groups": [theirs.pk]}),
    ):
        assert signed_in(admin).post(f"/admin/{path}/", form).context["form"].errors, path
    assert not groups_of(member)
