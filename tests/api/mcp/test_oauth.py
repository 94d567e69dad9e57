"""OAuth's rules, step by step. tests/integration/test_connectors.py has the official client."""

import base64
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from accounts import connectors
from accounts.connectors import connector_with, own_connectors
from accounts.keys import own_keys
from accounts.models import ApiKey, ConnectorToken, KeyLease
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tenants.people import add_member
from tests.guards.traces import tables_holding
from tests.support.connector import CALLBACK, Connector, answer_in, registered
from tests.support.factories import make_tenant
from tests.support.web import signed_in


@pytest.fixture
def browser(member):
    return signed_in(member)


def holder(tokens, at=None):
    key = connector_with(tokens["access_token"], at=at or timezone.now())
    return key and key.member


def test_discovery_names_the_public_address_whatever_the_host(db, settings):
    assert (
        Client().get("/.well-known/oauth-authorization-server", HTTP_HOST="localhost:9").json()["issuer"]
        == "http://localhost:9"
    )
    settings.PUBLIC_URL = "https://auslese.example"
    found = Client().get("/.well-known/oauth-protected-resource/mcp").json()
    assert (found["resource"], found["authorization_servers"]) == (
        "https://auslese.example/mcp",
        ["https://auslese.example"],
    )


def test_registration_takes_only_addresses_that_can_keep_a_code_safe(db):
    good = [
        CALLBACK + "?a=b",
        "http://localhost:1/",
        "http://[::1]/x",
        "cursor://a.b/c",
        "com.example.app:/back",
    ]
    assert registered(redirect_uris=good, unknown=1).json()["redirect_uris"] == good
    for uri in (
        *("http://assistant.example/", "javascript:alert(1)", "data:,x", "file:///x", "/back", "", 7),
        *("https://a.example@b.example/", "https://a.example\\.b.example/", "https://ä.example/", "https://"),
        *(
            CALLBACK + "#x",
            CALLBACK + "\n",
            "https://a:b/",
            "https://[x/",
            "http://localhost.example/",
            CALLBACK * 20,
        ),
    ):
        assert registered(redirect_uris=[uri]).json()["error"] == "invalid_redirect_uri", uri
    for body in (b"", b"[]", b"\xff", b"[" * 10_000):
        assert Client().post("/oauth/register", body, content_type="application/json").status_code == 400
    assert Client().post("/oauth/register", {"redirect_uris": good}).status_code == 400
    assert registered(client_name="a\x00\u202eb" + "c" * 500).json()["client_name"].isprintable()


def test_consent_is_for_one_tenant_and_can_be_denied(member, browser):
    other = make_tenant()
    with in_tenant(other.pk):
        there = add_member(actor=None, tenant=other, user=member.user)
    app = Connector(client_name="<b>Assistant</b>")
    page = browser.get("/oauth/authorize", app.request).text
    assert all(text in page for text in ("&lt;b&gt;Assistant", "assistant.example", f"in_tenant={other.pk}"))
    assert answer_in(app.ask(browser, "deny")) == {
        "error": "access_denied",
        "state": "s t",
        "iss": "http://testserver",
    }
    assert not ApiKey.objects.exists()
    assert holder(app.connect(browser).tokens) == member
    assert holder(app.connect(browser, in_tenant=other.pk).tokens) == there
    assert app.ask(browser, in_tenant=make_tenant().pk).status_code == 403
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(member.user)
    assert app.ask(forged).status_code == 403


def test_a_bad_request_gives_no_code_and_leads_nowhere(browser):
    app = Connector()
    for changes in (
        {"client_id": app.client_id[:-2]},
        {"client_id": "\x00ü"},
        {"client_id": None},
        {"redirect_uri": CALLBACK + "/more"},
        {"redirect_uri": "https://assistant.example:8443/callback"},
        {"code_challenge": None},
        {"code_challenge": "ü" * 43},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"response_type": "token"},
        {"response_type": "code token"},
        {"response_type": None},
        {"resource": "https://other.example/mcp"},
        {"resource": "http://testserver/api"},
    ):
        response = app.ask(browser, **changes)
        assert (response.status_code, "Location" in response) == (400, False), changes
    assert not ApiKey.objects.exists()


def test_older_and_desktop_clients_connect(member, browser):
    app = Connector(redirect_uris=["http://127.0.0.1:1/back"])
    app.request["redirect_uri"] = "http://127.0.0.1:5555/back"
    app.connect(browser, resource=None, scope="openid offline_access", state=None)
    assert (holder(app.tokens), app.tokens["scope"]) == (member, "mcp")
    assert (
        Connector(redirect_uris=["cursor://a.b/c"])
        .ask(browser)["Location"]
        .startswith("cursor://a.b/c?code=")
    )


def test_a_code_needs_its_verifier_client_and_address_and_works_once(member, browser):
    app = Connector()
    code = app.code(browser)
    assert app.redeem(code, code_verifier="ü") == "invalid_grant"
    assert app.redeem(code, redirect_uri=CALLBACK + "2") == "invalid_request"
    assert app.redeem(code, resource="https://other.example/mcp") == "invalid_target"
    assert Connector().redeem(code) == "invalid_grant"
    assert app.post(grant_type="refresh_token", refresh_token=code) == "invalid_grant"
    assert app.post(grant_type="client_credentials") == "unsupported_grant_type"
    assert holder({"access_token": code}) is None
    tokens = app.redeem(code)
    assert holder(tokens) == member
    assert [tables_holding(secret) for secret in (code, tokens["access_token"], tokens["refresh_token"])] == [
        []
    ] * 3
    assert (app.redeem(code), holder(tokens)) == ("invalid_grant", None)

    late = app.code(browser)
    ConnectorToken.objects.update(expires_at=timezone.now())
    assert app.redeem(late) == "invalid_grant"


def test_a_client_with_a_secret_must_show_it(browser):
    app = Connector(token_endpoint_auth_method=None)
    code, secret = app.code(browser), app.registration["client_secret"]
    assert app.redeem(code) == app.redeem(code, client_secret="ü") == "invalid_client"
    assert app.redeem(code, headers={"Authorization": "Basic ü"}) == "invalid_client"
    assert "access_token" in app.redeem(code, client_secret=secret)
    basic = base64.b64encode(f"{app.client_id}:{secret}".encode()).decode()
    assert "access_token" in app.refresh(client_id="", headers={"Authorization": f"Basic {basic}"})


def test_a_refresh_token_is_replaced_and_its_copy_ends_the_connection(member, browser):
    app = Connector().connect(browser)
    first = app.tokens
    assert holder(first, at=timezone.now() + timedelta(minutes=61)) is None
    assert app.refresh()["refresh_token"] != first["refresh_token"]
    assert holder(app.refresh(refresh_token=first["refresh_token"])) == member
    ConnectorToken.objects.update(spent_at=F("spent_at") - connectors.REPEATABLE)
    assert app.refresh(refresh_token=first["refresh_token"]) == "invalid_grant"
    assert (holder(app.tokens), app.refresh()) == (None, "invalid_grant")


def test_tokens_open_nothing_but_mcp_and_are_no_keys(member, browser):
    app = Connector().connect(browser)
    for path in ("/api/collections/", "/v1/models"):
        assert (
            Client().get(path, headers={"Authorization": f"Bearer {app.tokens['access_token']}"}).status_code
            == 401
        )
    assert holder({"access_token": app.tokens["refresh_token"]}) is None
    assert not own_keys(member).exists()


def test_only_its_own_client_gives_a_token_back(member, browser):
    app = Connector().connect(browser)
    Connector().post("/oauth/revoke", token=app.tokens["refresh_token"])
    assert holder(app.tokens) == member
    app.post("/oauth/revoke", token=app.tokens["refresh_token"])
    assert (holder(app.tokens), list(own_connectors(member))) == (None, [])


def test_a_connector_pauses_as_keys_do(member, browser):
    app = Connector().connect(browser)
    lease = KeyLease.objects.create(tenant=member.tenant, member=member, ends_at=timezone.now())
    assert app.refresh() == "invalid_grant"
    with pytest.raises(Refusal, match="paused"):
        holder(app.tokens)
    lease.delete()
    Tenant.objects.update(suspended=True)
    assert app.refresh() == "invalid_grant"
    Tenant.objects.update(suspended=False)
    assert holder(app.refresh()) == member
