import os

import pytest
from django.urls import URLResolver, get_resolver, reverse

from tenants.models import Tenant
from tests.guards.routes import all_routes
from tests.guards.world import ADMIN, EVERYONE, OWNER, SYSADMIN, hidden_from
from tests.support import conformance


def route_names(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            namespace = f"{pattern.namespace}:" if pattern.namespace else ""
            yield from route_names(pattern.url_patterns, prefix + namespace)
        else:
            yield prefix + (pattern.name or f"(unnamed) {pattern.pattern}")


def verdict(response):
    if response.status_code in (401, 403, 404) or response.get("Location", "").startswith(
        reverse("account_login")
    ):
        return "refused"
    return "allowed" if response.status_code < 400 else f"status {response.status_code}"


def test_the_table_has_every_route():
    assert set(route_names(get_resolver().url_patterns)) == {route.name for route in all_routes()}


@pytest.mark.parametrize("role", sorted(EVERYONE))
def test_each_route_serves_only_its_roles_and_shows_no_hidden_word(world, role):
    faults = []
    routes = [route for route in all_routes() if os.environ.get("ROUTES", "") in route.name]
    assert routes
    for route in routes:
        response, text = route.prepare(world, role)()
        if verdict(response) != ("allowed" if role in route.allowed else "refused"):
            faults.append(f"{route.method} {route.name}: {verdict(response)}")
        faults += conformance.faults_in(response)
        faults += [f"{route.method} {route.name} shows {word}" for word in hidden_from(role) if word in text]
    assert not faults, "\n".join(faults)


def test_no_route_lets_a_session_in_without_the_second_factor_that_its_tenant_demands(world):
    """Only what is open to someone without a tenant stays open."""
    routes = [route for route in all_routes() if os.environ.get("ROUTES", "") in route.name]
    closed = [
        (route.name, route.prepare(world, role))
        for route in routes
        for role in sorted(route.allowed & {OWNER, ADMIN})[-1:]
        if SYSADMIN not in route.allowed
    ]
    Tenant.objects.update(demands_second_factor=True)
    assert [name for name, send in closed if verdict(send()[0]) != "refused"] == []
