from uuid import UUID

import pytest
from django.test import Client

from accounts.groups import groups_of, save_group
from accounts.invitations import invite
from accounts.models import SignInProvider
from accounts.provider import save_provider
from providers.endpoints import allow_address
from tenants.isolation import in_tenant
from tenants.middleware import session_member
from tenants.models import AuditEntry, Member, User
from tenants.people import add_member, add_user
from tests.accounts.steps import JSON, add_second_factor, code_for, through, user_id, way_back
from tests.support.factories import make_member, make_tenant
from tests.support.identity_provider import CLIENT_ID
from tests.support.web import signed_in


@pytest.mark.parametrize("second_factor", [False, True])
def test_a_sign_in_through_a_provider_is_good_for_its_tenant_alone(provider, tenant, second_factor):
    other = make_tenant()
    user = add_user(email=make_member(other).user.email, sysadmin=True)
    member = add_member(actor=None, tenant=tenant, user=user)
    secret = second_factor and add_second_factor(user)
    client = through(provider, tenant, user.email)
    if second_factor:
        assert not user_id(client)
        client.post("/accounts/2fa/authenticate/", {"code": code_for(secret)})
    assert user_id(client) == user.pk
    assert client.post("/accounts/tenant/", {"tenant": other.slug}).status_code == 404
    assert other.slug not in client.get("/accounts/").text
    for path in (
        "/admin/platform/",
        "/api/platform/tenants/",
        "/accounts/password/change/",
        "/accounts/password/set/",
        "/accounts/2fa/totp/activate/",
        "/accounts/2fa/totp/deactivate/",
        "/accounts/2fa/recovery-codes/",
    ):
        assert client.get(path).status_code == 403, path
    # This is what the websocket asks, at every update.
    assert session_member(user, client.session) == member
    member.delete()
    assert session_member(user, client.session) is None
    client.get("/")
    assert not user_id(client)


def test_a_provider_never_reaches_an_account_outside_its_tenant(provider, tenant, admin):
    elsewhere = make_member(make_tenant()).user
    assert through(provider, tenant, elsewhere.email).last.status_code == 403
    assert User.objects.filter(email=elsewhere.email).count() == 1
    save_provider(actor=admin, admits_everyone=True)
    assert user_id(through(provider, tenant, elsewhere.email)) not in (0, elsewhere.pk)
    assert elsewhere.memberships.count() == 1


def test_an_invited_person_gets_in_and_no_password_by_mail(provider, tenant, admin, outbox):
    invite(actor=admin, email="new@example.com", is_admin=True)
    assert Member.objects.get(user=user_id(through(provider, tenant, "new@example.com"))).is_admin
    Client().post("/accounts/password/reset/", {"email": "new@example.com"})
    assert outbox == []


def test_groups_follow_the_claim_and_others_stay(provider, tenant, admin, member):
    save_provider(actor=admin, groups_claim="access.roles")
    for name in ("a", "b"):
        save_group(actor=admin, name=name.upper(), claim=name)
    save_group(actor=admin, name="By hand", members=[member])
    for roles, expected in ((["a", "unknown"], {"A"}), ("b", {"B"}), (None, set())):
        through(provider, tenant, member.user.email, access={"roles": roles})
        assert {group.name for group in groups_of(member)} == {"By hand", *expected}


def test_a_member_is_known_by_the_subject_and_first_by_a_verified_address(provider, tenant, admin, member):
    email = member.user.email
    assert not user_id(through(provider, tenant, email, email_verified=False))
    assert user_id(through(provider, tenant, email, sub="1")) == member.user_id
    assert user_id(through(provider, tenant, "renamed@example.com", sub="1")) == member.user_id
    assert not user_id(through(provider, tenant, email, sub="2"))
    signed_in(admin).post(f"/admin/tenants/member/{member.pk}/change/", {"forget_identity": "on"})
    assert user_id(through(provider, tenant, email, sub="2")) == member.user_id


@pytest.mark.parametrize(
    "wrong", [{"aud": "other"}, {"iss": "other"}, {"exp": 1}, {"sub": "other"}, {"nonce": "other"}]
)
def test_a_wrong_token_signs_nobody_in(provider, tenant, member, wrong):
    provider.token = wrong
    client = through(provider, tenant, member.user.email)
    assert (client.last.status_code, user_id(client)) == (502, 0)


def test_an_answer_works_only_in_the_browser_that_asked(provider, tenant, member):
    provider.claims = {"sub": "1", "email": member.user.email, "email_verified": True}
    other = Client()
    assert (other.get(way_back(Client(), tenant)).status_code, user_id(other)) == (403, 0)


def test_no_request_goes_to_an_address_that_is_not_allowed(provider, tenant, member):
    provider.discovery["token_endpoint"] = provider.url.replace("/realm", "/elsewhere")
    assert "is not allowed" in through(provider, tenant, member.user.email).last.text
    assert "/elsewhere" not in provider.paths


def test_the_secret_is_never_shown_and_does_not_move_to_another_issuer(provider, admin):
    client = signed_in(admin)
    shown = client.get("/admin/sso/").text + client.get("/api/admin/sso/").text
    assert "long enough" not in shown + str(SignInProvider.objects.values().get())
    for issuer, cause in ((f"{provider.url}/two", "secret"), (f"{provider.url}-two", "not allowed")):
        assert cause in client.patch("/api/admin/sso/", {"issuer": issuer}, **JSON).json()["detail"]
        form = {"name": "Staff", "issuer": issuer, "client_id": CLIENT_ID}
        assert cause in str(client.post("/admin/sso/", form).context["form"].errors)


def test_the_sign_on_of_a_suspended_tenant_says_so(provider, tenant):
    tenant.suspended = True
    tenant.save()
    refused = Client().post("/accounts/sso/", {"tenant": tenant.slug})
    assert (refused.status_code, "is suspended" in refused.text) == (403, True)


@pytest.mark.parametrize("overage", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_groups_that_entra_leaves_out_are_fetched_or_their_lack_is_told(
    provider, tenant, admin, member, overage
):
    ids = [str(UUID(int=number)) for number in range(251)]
    for name, value in (("First", ids[0]), ("Last", ids[249]), ("Other", ids[250])):
        save_group(actor=admin, name=name, claim=value)
    provider.token = overage

    def sign_in():
        client = through(provider, tenant, member.user.email)
        assert user_id(client) == member.user_id
        return [group.name for group in groups_of(member)], "did not send your groups" in client.get(
            "/accounts/"
        ).text

    provider.groups = ids[:250]
    assert sign_in() == ([], True)
    assert "/v1.0/me/transitiveMemberOf" not in provider.paths
    with in_tenant(None):
        allow_address(actor=None, pattern=provider.origin)
    assert sign_in() == (["First", "Last"], False)
    provider.groups = None
    assert sign_in() == ([], True)
    assert AuditEntry.objects.filter(action="provider.groups_unknown").count() == 2
