"""The keys of people who sign in through a provider."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client

from accounts.key_leases import start_due_checks
from accounts.keys import add_key
from accounts.models import KeyLease, SignInProvider
from accounts.provider import remove_provider
from accounts.provider_tokens import offline_options
from administration.members import change_member
from ops.worker import SCHEDULED
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tests.accounts.steps import through, user_id, visit_provider
from tests.guards.traces import tables_holding
from tests.support.factories import drain
from tests.support.web import signed_in


def new_key(member):
    return add_key(actor=member, member=member, name="script")[1]


def works(key):
    replies = [
        Client().get(path, headers={"Authorization": f"Bearer {key}"})
        for path in ("/api/collections/", "/v1/models")
    ]
    assert [reply.status_code for reply in replies] in ([200, 200], [401, 401])
    return replies[0].status_code == 200


def pass_time(**span):
    span = timedelta(**span)
    KeyLease.objects.update(ends_at=F("ends_at") - span, check_at=F("check_at") - span)
    with in_tenant(None):
        start_due_checks()
    drain()


@pytest.fixture
def key(provider, tenant, member):
    through(provider, tenant, member.user.email)
    return new_key(member)


def test_keys_stop_within_a_day_of_a_block_and_work_after_the_next_sign_in(
    provider, tenant, admin, member, key, outbox
):
    assert start_due_checks in SCHEDULED
    unlinked = new_key(admin)
    for _ in range(3):
        pass_time(days=20)
    assert (works(key), outbox, tables_holding(next(iter(provider.refresh_tokens)))) == (True, [], [])
    provider.blocked.add(provider.claims["sub"])
    pass_time(hours=6)
    assert (works(key), works(unlinked)) == (False, True)
    assert [(mail.to, "are paused" in mail.subject) for mail in outbox] == [([member.user.email], True)]
    assert "keys are paused" in signed_in(member).get("/accounts/").text
    with pytest.raises(Refusal, match="paused until their next single sign-on"):
        new_key(member)
    provider.blocked.clear()
    through(provider, tenant, member.user.email)
    pass_time(hours=6)
    assert works(key)


@pytest.mark.parametrize("failure", [None, ({}, 503), ({"error": "invalid_client"}, 401), ("no object", 200)])
def test_where_the_provider_cannot_be_asked_keys_stop_after_30_days_with_a_mail_before(
    provider, tenant, member, outbox, failure
):
    if failure is None:
        provider.discovery["scopes_supported"].remove("offline_access")
    provider.failure = failure
    through(provider, tenant, member.user.email)
    key = new_key(member)
    for days, mails in ((22, 0), (1, 1), (6, 1)):
        pass_time(days=days)
        assert (works(key), len(outbox)) == (True, mails)
    assert f"/accounts/sso/?tenant={tenant.slug}" in outbox[0].body
    KeyLease.objects.update(ends_at=F("ends_at") - timedelta(days=1))
    assert not works(key)


def test_a_member_without_keys_is_not_asked_about_until_they_make_one(provider, tenant, member):
    through(provider, tenant, member.user.email)
    provider.paths.clear()
    provider.blocked.add(provider.claims["sub"])
    pass_time(days=2)
    assert provider.paths == []
    key = new_key(member)
    pass_time(seconds=1)
    assert not works(key)


@pytest.mark.parametrize("error", ["invalid_scope", "not_allowed"])
def test_a_provider_that_refuses_offline_access_still_signs_in(provider, tenant, member, error):
    provider.refuses_offline = error
    client = through(provider, tenant, member.user.email)
    client.get(visit_provider(client.last))
    assert user_id(client) == member.user_id
    key = new_key(member)
    pass_time(days=1)
    assert works(key)


@pytest.mark.parametrize("blocked", [False, True])
@pytest.mark.parametrize("unlink", [False, True])
def test_leaving_the_provider_frees_working_keys_and_revives_no_paused_one(
    provider, admin, member, key, blocked, unlink
):
    member.user.set_password("a password of their own")
    provider.blocked = {provider.claims["sub"]} if blocked else set()
    pass_time(days=1)
    if unlink:
        change_member(actor=admin, member=member, forget_identity=True)
    else:
        remove_provider(actor=admin)
    pass_time(days=40)
    assert (works(key), works(new_key(member))) == (not blocked, True)


def test_keys_from_before_the_upgrade_have_30_days(provider, key):
    KeyLease.objects.all().delete()
    provider.failure = ({}, 503)
    with connection.cursor() as cursor:
        cursor.execute(import_module("accounts.migrations.0003_key_leases").EXISTING_IDENTITIES)
    pass_time(days=29)
    assert works(key)
    pass_time(days=1)
    assert not works(key)


def test_google_is_asked_for_consent_since_it_else_gives_returning_people_no_refresh_token():
    options = offline_options(SignInProvider(issuer="https://accounts.google.com", tenant_id=1))
    assert options == {"auth_params": {"access_type": "offline", "prompt": "consent"}}
