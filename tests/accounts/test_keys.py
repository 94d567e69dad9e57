import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from accounts.keys import add_key, key_in
from accounts.models import ApiKey
from ops.launch.commands import our_commands
from tenants.isolation import in_tenant
from tenants.models import Tenant, User
from tenants.people import add_member
from tests.support.factories import make_member, make_tenant


def holder(member, **options):
    with in_tenant(member.tenant_id):
        _key, secret = add_key(actor=member, member=member, name="script", **options)
    return Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)


def test_the_command_prints_only_a_key_that_is_stored_as_a_hash_and_notes_its_use(tenant, member):
    out, err = io.StringIO(), io.StringIO()
    call_command("add_key", member.user.email, tenant=tenant.slug, stdout=out, stderr=err)
    [secret] = out.getvalue().splitlines()
    assert err.getvalue() == ""
    assert secret[-40:] not in str(ApiKey.objects.values().get())
    with in_tenant(None):
        assert key_in(f"Bearer {secret}").member == member
        assert key_in(f"Bearer {secret[:-1]}ü") is key_in(secret) is key_in("") is None
    assert ApiKey.objects.get().last_used_at


@pytest.mark.parametrize(
    "end",
    [
        lambda: ApiKey.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda: ApiKey.objects.all().delete(),
        lambda: Tenant.objects.update(suspended=True),
        lambda: User.objects.update(is_active=False),
    ],
)
def test_a_key_ends_with_its_time_its_tenant_or_its_user(member, end):
    client = holder(member)
    assert client.get("/api/keys/").status_code == 200
    end()
    assert client.get("/api/keys/").status_code == 401


def test_a_key_has_neither_its_users_other_tenant_nor_the_platform(tenant):
    admin = make_member(tenant, admin=True)
    User.objects.update(is_superuser=True)
    client = holder(add_member(actor=None, tenant=make_tenant(), user=admin.user))
    client.force_login(admin.user)
    paths = ["/api/keys/", "/api/admin/audit/", "/api/platform/tenants/"]
    assert [client.get(path).status_code for path in paths] == [200, 403, 403]


def test_a_key_makes_no_key_that_outlasts_it_and_revokes_only_its_users(tenant, member):
    client = holder(member, days=1)
    made = client.post("/api/keys/", {"name": "next"}, content_type="application/json").json()
    assert key_in(f"Bearer {made['key']}").expires_at == ApiKey.objects.get(name="script").expires_at
    assert holder(make_member(tenant)).delete(f"/api/keys/{made['id']}/").status_code == 404
    assert client.delete(f"/api/keys/{made['id']}/").status_code == 204


def test_the_auslese_command_offers_add_key():
    assert "add_key" in our_commands()


@pytest.mark.parametrize("route", ["/api/keys/", "/v1/models"])
def test_only_a_valid_key_is_told_that_its_tenant_is_suspended_or_being_deleted(member, route):
    secret = add_key(actor=member, member=member, name="script")[1]

    def refusal(key):
        response = Client().get(route, headers={"Authorization": f"Bearer {key}"})
        assert response.status_code == 401
        return response.text

    Tenant.objects.update(suspended=True)
    assert "is suspended" in refusal(secret)
    assert "wrong, expired or revoked" in refusal(secret[:-8] + "0" * 8)
    Tenant.objects.update(deleting=True)
    assert "is being deleted" in refusal(secret)
