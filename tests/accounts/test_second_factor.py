"""A tenant that demands a second factor."""

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.connectors import connector_with
from accounts.keys import add_key
from accounts.provider import save_provider
from accounts.second_factor import demand_second_factor
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.middleware import session_member
from tenants.people import add_member
from tenants.signin import sign_in_link
from tests.accounts.steps import add_second_factor, code_for, sign_in, through
from tests.support.admins import Visitor
from tests.support.connector import Connector
from tests.support.factories import PASSWORD, make_tenant

PAGE = "/knowledge/"


@pytest.fixture
def demand(admin):
    add_second_factor(admin.user)
    return lambda: demand_second_factor(actor=admin, demanded=True)


def gets_in(client):
    """By page, REST and the websockets' check, which must agree."""
    page, api = client.get(PAGE), client.get("/api/collections/")
    ways = {
        page.status_code == 200,
        api.status_code == 200,
        bool(session_member(get_user(client), client.session)),
    }
    assert len(ways) == 1
    assert ways == {True} or all("demands a second factor" in one.text for one in (page, api))
    return ways.pop()


def set_up_app(client):
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    client.post(reverse("mfa_activate_totp"), {"code": code_for(secret)})
    return secret


def test_an_admin_needs_one_before_demanding_it(admin, member):
    visitor = Visitor(admin.user)
    assert "your own account first" in str(visitor.submit("admin:second_factor", demanded="on"))
    add_second_factor(admin.user)
    assert f"(1): {member.user.email}" in visitor.read("admin:second_factor")
    shown = visitor.api("PATCH", "admin/second-factor/", demanded=True)
    assert shown == {"demanded": True, "members_without": [member.user.email]}
    assert not gets_in(visitor)


# allauth announces a new app after the commit.
@pytest.mark.django_db(transaction=True)
def test_each_session_must_show_it_even_one_that_is_older(member, demand):
    client, older = sign_in(member.user.email), sign_in(member.user.email)
    assert gets_in(client)
    demand()
    assert not gets_in(client)
    assert reverse("mfa_activate_totp") in client.get(PAGE).text
    secret = set_up_app(client)
    assert gets_in(client)

    older.post(reverse("mfa_generate_recovery_codes"))
    assert not gets_in(older)
    assert reverse("mfa_reauthenticate") in older.get(PAGE).text
    older.post(reverse("mfa_reauthenticate"), {"code": code_for(secret)})
    assert gets_in(older)

    Authenticator.objects.filter(user=member.user).delete()
    assert not gets_in(client)
    add_second_factor(member.user)
    assert not gets_in(client)


def test_a_sign_in_link_and_a_recovery_code_keep_to_it(member, demand):
    demand()
    (client := Client()).get(sign_in_link(member.user))
    assert not gets_in(client)
    set_up_app(client)
    codes = Authenticator.objects.get(user=member.user, type="recovery_codes").wrap().get_unused_codes()
    (later := sign_in(member.user.email)).post(reverse("mfa_authenticate"), {"code": codes[0]})
    assert gets_in(later)


def test_other_tenants_stay_open(member, demand):
    other = make_tenant()
    with in_tenant(other.pk):
        add_member(actor=None, tenant=other, user=member.user)
    demand()
    client = sign_in(member.user.email)
    assert f"{PAGE}?in_tenant={other.pk}" in client.get(PAGE).text
    client.post("/accounts/tenant/", {"tenant": other.slug})
    assert gets_in(client)
    assert client.get(PAGE, {"in_tenant": member.tenant_id}).status_code == 403


def test_keys_and_connectors_pause_until_their_holder_has_one(member, demand):
    client = sign_in(member.user.email)
    app, key = Connector().connect(client), add_key(actor=member, member=member, name="script")[1]
    program = Client(headers={"Authorization": f"Bearer {key}"})
    demand()
    for path in ("/api/collections/", "/v1/models"):
        assert (program.get(path).status_code, "second factor" in program.get(path).text) == (401, True)
    with pytest.raises(Refusal, match="second factor"):
        connector_with(app.tokens["access_token"], at=timezone.now())
    assert (app.refresh(), app.ask(client).status_code) == ("invalid_grant", 403)
    set_up_app(client)
    assert program.get("/api/collections/").status_code == 200
    assert "access_token" in app.refresh()


@pytest.mark.parametrize(
    ("methods", "counts"),
    [
        (None, False),
        (["pwd"], False),
        (["otp"], False),
        ("no mfa", False),
        (["mfa"], True),
        (["pwd", "otp"], True),
    ],
)
def test_single_sign_on_counts_if_its_token_names_a_second_factor(provider, member, demand, methods, counts):
    key = add_key(actor=member, member=member, name="script")[1]
    demand()
    provider.token = {"amr": methods}
    assert gets_in(through(provider, member.tenant, member.user.email)) == counts
    status = Client().get("/api/collections/", headers={"Authorization": f"Bearer {key}"}).status_code
    assert status == (200 if counts else 401)
    assert not gets_in(sign_in(member.user.email))


def test_or_if_the_admin_vouches_for_the_provider(provider, admin, member, demand):
    demand()
    save_provider(actor=admin, checks_second_factor=True)
    assert gets_in(through(provider, member.tenant, member.user.email))
