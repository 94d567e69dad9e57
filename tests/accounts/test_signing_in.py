import io

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.test import Client

from host.errors import HostError
from ops.mail_server import MailServer, mail_server
from tenants.models import User
from tenants.people import add_user
from tests.accounts.steps import add_second_factor, code_for, link_in, sign_in, user_id
from tests.support.factories import PASSWORD

CHOSEN = "a password of my own"


def printed_link(user, **options):
    out = io.StringIO()
    call_command("sign_in_link", user.email, stdout=out, **options)
    return out.getvalue().strip()


def choose_password(link):
    client = Client()
    client.post(client.get(link)["Location"], {"password1": CHOSEN, "password2": CHOSEN})


def test_a_password_is_reset_by_mail_and_an_unknown_address_gets_the_same_page(member, outbox):
    emails = (member.user.email, "nobody@example.com")
    assert len({Client().post("/accounts/password/reset/", {"email": e})["Location"] for e in emails}) == 1
    [message] = outbox
    choose_password(link_in(message))
    assert [user_id(sign_in(emails[0], password)) for password in (PASSWORD, CHOSEN)] == [0, member.user_id]


def test_without_mail_the_page_says_so_and_the_operator_prints_the_link(member):
    assert "sends no mail" in Client().post("/accounts/password/reset/", {"email": member.user.email}).text
    choose_password(printed_link(member.user, reset=True))
    assert user_id(sign_in(member.user.email, CHOSEN)) == member.user_id


def test_after_five_wrong_passwords_the_right_one_must_wait(member):
    for _ in range(5):
        sign_in(member.user.email, "wrong")
    assert not user_id(sign_in(member.user.email))


def test_where_accounts_share_an_address_successful_attempts_count_too(member):
    User.objects.create(email=member.user.email, verified=False)
    assert [bool(user_id(sign_in(member.user.email))) for _ in range(11)] == [True] * 10 + [False]


def test_nobody_adds_or_changes_an_address(member):
    sign_in(member.user.email).post("/accounts/email/", {"email": "other@example.com", "action_add": ""})
    assert not EmailAddress.objects.filter(email="other@example.com")


def test_a_user_who_came_by_link_chooses_a_password(tenant):
    user, client = add_user(email="new@example.com"), Client()
    client.get(printed_link(user))
    assert client.post("/accounts/password/set/", {"password1": CHOSEN, "password2": CHOSEN}).url == "/"
    assert user_id(sign_in(user.email, CHOSEN)) == user.pk


def test_a_sysadmin_of_no_tenant_arrives_in_the_platforms_admin(db):
    user, client = add_user(email="root@example.com", password=PASSWORD, sysadmin=True), Client()
    assert (
        client.post("/accounts/login/", {"login": user.email, "password": PASSWORD}).url == "/admin/platform/"
    )
    assert "Go to the tenants" in client.get("/").text


def test_a_second_factor_is_set_up_on_its_page_and_stored_encrypted(member):
    client = sign_in(member.user.email)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    client.post("/accounts/2fa/totp/activate/", {"code": code_for(secret)})
    assert secret not in str(Authenticator.objects.get(type="totp").data)
    assert not user_id(sign_in(member.user.email))


def test_the_link_does_not_skip_the_second_factor_unless_the_operator_removes_it(member):
    secret, client = add_second_factor(member.user), Client()
    client.get(printed_link(member.user))
    client.post("/accounts/2fa/authenticate/", {"code": "wrong"})
    assert not user_id(client)
    client.post("/accounts/2fa/authenticate/", {"code": code_for(secret)})
    assert user_id(client) == member.user_id
    client = Client()
    client.get(printed_link(member.user, remove_second_factor=True))
    assert user_id(client) == member.user_id


def test_the_mail_servers_address_is_read_or_refused_without_showing_it():
    assert mail_server("smtp://a%40b:p%2Fw@host") == MailServer("host", 587, "a@b", "p/w", starttls=True)
    assert mail_server("smtps://host:2465") == MailServer("host", 2465, tls=True)
    for wrong in ("host", "smtp://me:hidden/word@host"):
        with pytest.raises(HostError, match="AUSLESE_SMTP_URL") as error:
            mail_server(wrong)
        assert "hidden" not in str(error.value)
