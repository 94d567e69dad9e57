import pytest

from knowledge.access_lists import access_to
from knowledge.admin_access import appoint_owner
from knowledge.appointments import appointments_for
from knowledge.documents import create_folder
from knowledge.models import Role
from knowledge.moves import move
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict, revoke, unrestrict
from tenants.errors import Refusal
from tenants.people import add_group, join_group
from tests.support.factories import folder_at, make_collection, make_member


@pytest.fixture
def papers(member):
    return make_collection(member, name="papers")


@pytest.fixture
def hr(member, papers):
    folder = create_folder(actor=member, parent=folder_at(papers, ""), name="hr")
    restrict(actor=member, target=folder)
    return folder


def can_read(member, folder):
    return Scope.for_member(member).folders().filter(pk=folder.pk).exists()


def test_the_last_owner_can_neither_leave_nor_step_down(tenant, member, papers, hr):
    group, outsider = add_group(actor=None, name="Empty"), make_member(tenant)
    grant(actor=member, target=papers, holder=group, role=Role.OWNER)
    grant(actor=member, target=hr, holder=outsider, role=Role.OWNER)
    for target in (papers, hr):
        with pytest.raises(Refusal, match="without an owner"):
            revoke(actor=member, target=target, holder=member)
        with pytest.raises(Refusal, match="without an owner"):
            grant(actor=member, target=target, holder=member, role=Role.EDITOR)
    join_group(actor=None, group=group, member=outsider)
    revoke(actor=member, target=papers, holder=member)
    assert not can_read(member, hr)


def test_the_list_of_readers_agrees_with_the_scope_and_gives_each_reason(tenant, member, papers, hr):
    both, above, below = (make_member(tenant) for _ in range(3))
    group = add_group(actor=None, name="Staff")
    for person in (both, above):
        join_group(actor=None, group=group, member=person)
    grant(actor=member, target=papers, holder=group, role=Role.READER)
    for person in (both, below):
        grant(actor=member, target=hr, holder=person, role=Role.EDITOR)
    inner = create_folder(actor=member, parent=hr, name="pay")
    access = access_to(inner)
    readers = {reader.member: reader for reader in access.readers}
    assert set(readers) == {one for one in (member, both, above, below) if can_read(one, inner)}
    reasons = [(one.place_name, one.holder_name, one.role) for one in readers[both].reasons]
    assert reasons == [("papers", "Staff", "reader"), ("hr", both.user.email, "editor")]
    assert (access.source, access.blocked) == (hr, [(below, "papers")])


def test_lifting_a_restriction_ends_its_grants(tenant, member, papers, hr):
    reader = make_member(tenant)
    for target in (papers, hr):
        grant(actor=member, target=target, holder=reader, role=Role.READER)
    unrestrict(actor=member, target=hr)
    assert can_read(reader, hr)
    with pytest.raises(Refusal, match="inherits its permissions"):
        revoke(actor=member, target=hr, holder=reader)
    restrict(actor=member, target=hr)
    assert not can_read(reader, hr)


def test_an_appointment_is_shown_only_to_that_places_owners_also_after_a_rename(tenant, member, papers, hr):
    admin, second, reader = make_member(tenant, admin=True), make_member(tenant), make_member(tenant)
    grant(actor=member, target=papers, holder=second, role=Role.OWNER)
    grant(actor=member, target=papers, holder=reader, role=Role.READER)
    for folder in (folder_at(papers, ""), hr):
        appoint_owner(actor=admin, folder=folder, holder=admin)
    move(actor=member, target=hr, name="people")
    shown = [[one.place_name for one in appointments_for(person)] for person in (member, second, reader)]
    assert shown == [["papers/people", "papers"], ["papers"], []]
