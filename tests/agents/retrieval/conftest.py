import pytest

from tests.support.admins import admin, as_admin  # noqa: F401
from tests.support.assistant import RULES
from tests.support.factories import make_collection


@pytest.fixture
def rules(member):
    return make_collection(member, RULES, name="rules")
