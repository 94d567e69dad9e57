from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from accounts.groups import groups_of, save_group
from accounts.invitations import invite
from accounts.models import Invitation
from administration.members import change_member, remove_member
from tenants.isolation import in_tenant
from tenants.models import Tenant, User
from tests.accounts.steps import JSON, link_in, sign_in, user_id
from tests.support.factories import PASSWORD, make_member, make_tenant
from tests.support.web import signed_in

NEW, CHOSEN = "new@example.com", "a password of my own"


def accept(link, password=CHOSEN):
    client = Client()
    client.post(link, {"new_password1": password, "new_password2": password})
    return client


def test_a_link_from_the_admins_page_works_once_and_gives_role_and_groups(tenant, admin):
    group = save_group(actor=admin, name="Sales")
    form = {"email": "New@Example.com", "is_admin": "on", "groups": [group.pk]}
    link = signed_in(admin).post("/admin/accounts/invitation/add/", form, follow=True).context["link"]
    assert not user_id(accept(link, "short"))
    member = tenant.members.get(user=user_id(accept(link)))
    assert (member.user.email, member.is_admin, list(groups_of(member))) == (NEW, True, [group])
    assert Client().get(link).status_code == 404
    assert user_id(sign_in(NEW, CHOSEN)) == member.user_id


def test_an_admin_who_opens_the_link_neither_learns_of_an_account_nor_gets_it(admin):
    elsewhere = make_member(make_tenant(), email=NEW).user
    links = [invite(actor=admin, email=email)[1] for email in (NEW, "nobody@example.com")]
    assert ['type="password"' in Client().get(link).text for link in links] == [True, True]
    made = user_id(accept(links[0]))
    assert made not in (0, elsewhere.pk)
    assert [user_id(sign_in(NEW, password)) for password in (PASSWORD, CHOSEN)] == [elsewhere.pk, made]
    assert elsewhere.memberships.count() == 1


def test_what_is_later_given_to_the_address_does_not_reach_an_account_made_by_link(admin):
    made = User.objects.get(pk=user_id(accept(invite(actor=admin, email=NEW)[1])))
    call_command("add_user", NEW, tenant=make_tenant().slug)
    call_command("add_user", NEW, tenant=admin.tenant.slug, admin=True)
    call_command("add_user", NEW, sysadmin=True)
    made.refresh_from_db()
    assert (made.is_superuser, made.memberships.get().is_admin) == (False, True)


def test_a_mailed_link_is_hidden_from_the_admin_and_verifies_the_address(admin, outbox):
    reply = signed_in(admin).post("/api/admin/invitations/", {"email": NEW, "mailed": True}, **JSON)
    assert (reply.status_code, reply.json()["link"], outbox[0].to) == (201, "", [NEW])
    assert User.objects.get(pk=user_id(accept(link_in(outbox[0])))).verified


def test_without_a_mail_server_mailing_is_refused_and_leaves_no_invitation(admin):
    reply = signed_in(admin).post("/api/admin/invitations/", {"email": NEW, "mailed": True}, **JSON)
    assert (reply.status_code, Invitation.objects.count()) == (400, 0)


def test_a_person_with_an_account_signs_in_joins_and_switches(tenant, member, admin, outbox):
    other = make_tenant()
    with in_tenant(other.pk):
        invite(actor=make_member(other, admin=True), email=member.user.email, mailed=True)
    link = link_in(outbox[0])
    assert not user_id(accept(link))
    signed_in(admin).post(link)
    assert other.members.count() == 1
    client = signed_in(member)
    client.post(link)
    assert client.get("/accounts/").wsgi_request.member.tenant == other
    client.post("/accounts/tenant/", {"tenant": tenant.slug})
    assert client.get("/accounts/").wsgi_request.member == member


def test_no_second_account_gets_the_password_of_the_first(admin):
    make_member(make_tenant(), email=NEW)
    assert not user_id(accept(invite(actor=admin, email=NEW)[1], PASSWORD))


def test_a_link_ends_with_its_time_its_successor_and_its_authors_role(tenant, admin):
    links = [invite(actor=admin, email=email)[1] for email in (NEW, NEW, "late@example.com")]
    Invitation.objects.filter(email="late@example.com").update(expires_at=timezone.now())
    assert [Client().get(link).status_code for link in links] == [404, 200, 404]
    change_member(actor=make_member(tenant, admin=True), member=admin, is_admin=False)
    assert Client().get(links[1]).status_code == 404


def test_an_account_made_by_link_goes_with_its_last_membership(tenant, admin):
    member = tenant.members.get(user=user_id(accept(invite(actor=admin, email=NEW)[1])))
    remove_member(actor=admin, member=member, heir=admin)
    assert not User.objects.filter(email=NEW)


def test_an_invitation_to_a_suspended_tenant_says_so_and_works_again_afterwards(admin):
    link = invite(actor=admin, email=NEW)[1]
    Tenant.objects.update(suspended=True)
    assert "is suspended" in Client().get(link).text
    assert not user_id(accept(link))
    Tenant.objects.update(suspended=False)
    assert user_id(accept(link))


def test_reloading_the_page_that_shows_a_link_leaves_the_link_working(admin):
    client = signed_in(admin)
    shown = client.post("/admin/accounts/invitation/add/", {"email": NEW}, follow=True)
    assert shown.request["REQUEST_METHOD"] == "GET"
    link, reloaded = shown.context["link"], client.get(shown.request["PATH_INFO"]).text
    assert link not in reloaded
    assert "still works" in reloaded
    assert user_id(accept(link))
