import pytest

from accounts.groups import save_group
from administration.members import delete_group, remove_member
from knowledge.admin_access import appoint_owner
from knowledge.deletion import delete_collection
from knowledge.imports import import_files
from knowledge.models import Collection, Role
from knowledge.permissions import has_role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tenants.errors import Refusal
from tenants.models import Group
from tests.support.factories import as_files, document_at, folder_at, make_collection, make_member
from tests.support.web import signed_in


@pytest.fixture
def admin(tenant):
    return make_member(tenant, admin=True)


@pytest.fixture
def collection(member):
    made = make_collection(member, name="staff")
    import_files(actor=member, collection=made, files=as_files({"pay/a.txt": "a", "secret.txt": "b"}))
    return made


@pytest.fixture(params=["pay", "secret.txt"])
def place(request, collection):
    found = (document_at if "." in request.param else folder_at)(collection, request.param)
    restrict(actor=None, target=found)
    return found


def share(holder, *roles):
    for target, role in roles:
        grant(actor=None, target=target, holder=holder, role=role)


def opens(member, place):
    scope = Scope.for_member(member)
    return place in [*scope.folders(), *scope.documents()]


@pytest.mark.parametrize("role", [Role.OWNER, Role.READER])
@pytest.mark.parametrize("through_group", [False, True])
def test_the_heir_can_open_what_only_the_leaver_could(admin, member, collection, place, through_group, role):
    leaver, stopped = make_member(admin.tenant), make_member(admin.tenant)
    holder = save_group(actor=admin, name="Payroll", members=[leaver]) if through_group else leaver
    share(holder, (collection, Role.READER), (place, role))
    share(stopped, (place, Role.OWNER))
    remove_member(actor=admin, member=leaver, heir=admin)
    assert (opens(admin, place), opens(member, place)) == (True, False)
    assert has_role(admin, place, Role.OWNER) == (role == Role.OWNER)
    assert not has_role(admin, collection, Role.EDITOR)


def test_the_heir_of_a_groups_last_member_can_delete_its_collection(admin, member, collection, place):
    share(save_group(actor=admin, name="Payroll", members=[member]), (place, Role.OWNER))
    remove_member(actor=admin, member=member, heir=admin)
    delete_collection(actor=admin, collection=collection)
    assert not Collection.objects.exists()


@pytest.mark.parametrize("in_person", [False, True])
def test_a_group_is_not_deleted_while_the_last_owner_needs_it(admin, member, collection, place, in_person):
    owner = make_member(admin.tenant)
    group = save_group(actor=admin, name="Payroll", members=[owner])
    share(group, (collection, Role.READER))
    share(owner if in_person else group, (place, Role.OWNER))
    with pytest.raises(Refusal, match="staff") as refused:
        delete_group(actor=admin, group=group)
    assert "secret" not in str(refused.value)
    page = signed_in(admin).post(f"/admin/tenants/group/{group.pk}/delete/", {"post": "yes"}, follow=True)
    assert "no owner who can open it" in page.text
    assert opens(owner, place)
    share(member, (place, Role.OWNER))
    delete_group(actor=admin, group=group)
    assert not Group.objects.exists()


def test_an_admin_can_reopen_what_an_emptied_group_has_left(admin, collection, place):
    group = save_group(actor=admin, name="Payroll", members=[make_member(admin.tenant)])
    share(group, (collection, Role.READER), (place, Role.OWNER))
    appoint_owner(actor=admin, folder=folder_at(collection, ""), holder=admin)
    assert not opens(admin, place)
    save_group(actor=admin, group=group, members=[])
    appoint_owner(
        actor=admin, folder=folder_at(collection, "pay" if place.path == "pay" else ""), holder=admin
    )
    delete_collection(actor=admin, collection=collection)
    assert not Collection.objects.exists()


@pytest.mark.parametrize("in_person", [False, True])
def test_what_an_emptied_group_has_left_stays_closed_and_goes_with_its_collection(
    admin, member, collection, place, in_person
):
    owner = make_member(admin.tenant)
    group = save_group(actor=admin, name="Payroll", members=[owner])
    share(group, (collection, Role.READER))
    share(owner if in_person else group, (place, Role.OWNER))
    with pytest.raises(Refusal, match="may edit everything"):
        delete_collection(actor=member, collection=collection)
    save_group(actor=admin, group=group, members=[])
    assert not any(opens(one, place) for one in (admin, member, owner))
    delete_collection(actor=member, collection=collection)
    assert not Collection.objects.exists()
