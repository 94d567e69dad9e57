import pytest

from accounts.groups import save_group, set_groups
from knowledge.models import Role
from knowledge.sharing import grant
from tests.support.factories import make_collection, make_member
from tests.support.workflows import CANTEENS, quoting


@pytest.fixture
def canteens(member, model_server):
    model_server.respond = quoting
    return make_collection(member, CANTEENS)


@pytest.fixture
def group(tenant):
    return save_group(actor=None, name="Kitchen")


@pytest.fixture
def reviewer(tenant, group, canteens):
    made = make_member(tenant)
    set_groups(actor=None, member=made, groups=[group])
    grant(actor=None, target=canteens, holder=made, role=Role.READER)
    return made
