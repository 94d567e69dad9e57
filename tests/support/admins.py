"""Signed-in admins of both kinds, and forms sent as a browser would. Import the fixtures in a conftest."""

import json

import pytest
from django.test import Client
from django.urls import reverse

from tenants.people import add_user
from tests.support import conformance
from tests.support.factories import make_member


class Visitor(Client):
    def __init__(self, user):
        super().__init__()
        self.force_login(user)

    def read(self, name, *args, **query):
        response = self.get(reverse(name, args=args), query)
        assert response.status_code == 200
        return response.content.decode()

    def api(self, method, path, status=200, /, **body):
        response = self.generic(method, f"/api/{path}", json.dumps(body), "application/json")
        assert response.status_code == status, response.content
        assert not (faults := conformance.faults_in(response)), faults
        return response.json() if response.content else None

    def submit(self, name, /, *args, query="", **changes):
        """Send a page's form as it is prefilled, with these changes. Returns its errors."""
        url = f"{reverse(name, args=args)}?{query}"
        values = {field.name: field.value() for field in self.get(url).context["form"]} | changes
        response = self.post(url, {key: v for key, v in values.items() if v is not None and v is not False})
        self.onward = response.get("Location")
        return (
            {}
            if self.onward
            else {key: " ".join(faults) for key, faults in response.context["form"].errors.items()}
        )


@pytest.fixture
def admin(tenant):
    return make_member(tenant, admin=True)


@pytest.fixture
def sysadmin(db):
    return add_user(email="sysadmin@example.com", sysadmin=True)


@pytest.fixture
def as_admin(admin):
    return Visitor(admin.user)


@pytest.fixture
def as_sysadmin(sysadmin):
    return Visitor(sysadmin)
