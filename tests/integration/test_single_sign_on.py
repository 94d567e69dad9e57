"""Single sign-on against a real OpenID provider."""

import pytest
from django.test import Client

from accounts.groups import groups_of, save_group
from accounts.key_leases import LEASE
from accounts.models import Identity
from accounts.provider import redirect_address, save_provider
from providers.endpoints import allow_address
from tenants.isolation import in_tenant
from tests.accounts.steps import user_id
from tests.accounts.test_key_leases import new_key, pass_time, works
from tests.support.factories import make_member
from tests.support.glewlwyd import SECRET, glewlwyd
from tests.support.programs import trust_authority


@pytest.fixture(scope="module")
def server():
    with glewlwyd() as running:
        yield running


@pytest.fixture
def admin(tenant, server, settings, monkeypatch, tmp_path):
    settings.PUBLIC_URL = "http://testserver"
    trust_authority(monkeypatch, tmp_path)
    with in_tenant(None):
        allow_address(actor=None, pattern=server.issuer)
    return make_member(tenant, admin=True)


def connect(admin, server, method="client_secret_post", secret=SECRET):
    client_id = server.add_client(redirect_address(admin.tenant), method)
    save_provider(actor=admin, name="Staff", issuer=server.issuer, client_id=client_id, secret=secret)


def sign_in(server, member):
    client = Client()
    leaving = client.post("/accounts/sso/", {"tenant": member.tenant.slug})
    client.last = client.get(server.sign_in(member.user.email, leaving.context["address"]))
    return client


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
def test_a_member_signs_in_gets_their_groups_and_keeps_their_keys_until_deleted(
    server, admin, member, method
):
    connect(admin, server, method)
    for name in ("Buchhaltung Süd", "Legal"):
        save_group(actor=admin, name=name, claim=name)
    server.add_user(member.user.email, groups=["Buchhaltung Süd", "Choir"])
    if method == "client_secret_basic":
        assert "how it is sent" in sign_in(server, member).last.text
        save_provider(actor=admin, secret_in_header=True)
    assert user_id(sign_in(server, member)) == member.user_id
    assert [group.name for group in groups_of(member)] == ["Buchhaltung Süd"]

    key = new_key(member)
    for _ in range(2):
        before = Identity.objects.get().encrypted_refresh_token
        pass_time(days=LEASE.days - 1)
        assert (works(key), Identity.objects.get().encrypted_refresh_token != before) == (True, True)
    server.delete_user(member.user.email)
    pass_time(hours=6)
    assert not works(key)


def test_an_unverified_address_a_wrong_secret_and_an_unknown_certificate_let_nobody_in(
    server, admin, member, monkeypatch
):
    connect(admin, server)
    server.add_user(member.user.email, email_verified="0")
    assert "no verified email address" in sign_in(server, member).last.text
    connect(admin, server, secret="wrong")
    server.add_user(admin.user.email)
    client = sign_in(server, admin)
    assert (user_id(client), client.last.status_code) == (0, 502)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert Client().post("/accounts/sso/", {"tenant": member.tenant.slug}).status_code == 502
