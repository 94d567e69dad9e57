import pytest

from tests.support.asking import invoice
from tests.support.factories import make_collection
from tests.support.following import made
from tests.support.web import signed_in


@pytest.fixture
def collection(member):
    return make_collection(member, {"a.md": invoice("Cable", "Desk"), "b.md": invoice("Lamp")})


@pytest.fixture
def table(member, collection):
    return made(member, collection)


@pytest.fixture
def api(member):
    def call(method, path, status=200, *, by=member, **body):
        response = getattr(signed_in(by), method)(
            f"/api/{path}", body or None, content_type="application/json"
        )
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    return call
