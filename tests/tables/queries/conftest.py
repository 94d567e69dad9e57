import pytest

from tests.support.asking import invoice
from tests.support.factories import make_collection
from tests.support.following import made

FILES = {
    "a.md": invoice("Cable", "Plug", date="2025-01-05"),
    "b.md": invoice("Desk", date="2025-02-05"),
    "c.md": invoice("Lamp", date="2025-02-06").replace("EUR", "USD"),
    "d.md": invoice("Chair", seller="Beta AG", date="2025-03-07"),
}


@pytest.fixture
def collection(member):
    return make_collection(member, FILES)


@pytest.fixture
def table(member, collection):
    return made(member, collection)
