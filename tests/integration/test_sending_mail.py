"""Invitations and password mails through aiosmtpd, an SMTP server that insists on TLS and a password."""

import re
import ssl
from contextlib import ExitStack
from email import message_from_bytes, policy
from urllib.parse import quote

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.test import Client
from django.utils import translation

from accounts.invitations import invite
from accounts.models import Invitation
from ops.mail_server import mail_server
from tenants.errors import Refusal
from tests.accounts.steps import sign_in, user_id
from tests.support.factories import make_member
from tests.support.processes import free_port
from tests.support.programs import authority, trust_authority

USER, PASSWORD = "auslese@example.com", "p@ss:w/rd #1%"
NEW = "a long new password"
_SETTINGS = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_TLS", "USE_SSL")
pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not", "ignore:Session.login_data")


class Inbox:
    def __init__(self):
        self.mails, self.logins = [], []

    def check(self, server, session, envelope, mechanism, given):
        self.logins.append(given)
        return AuthResult(success=given == (USER.encode(), PASSWORD.encode()), handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def link(self):
        return re.search(r"http\S+", self.mails[-1][1].get_content())[0]


@pytest.fixture
def serve(settings, monkeypatch, tmp_path):
    """Starts a server that offers this kind of TLS, and makes it the installation's."""
    trust_authority(monkeypatch, tmp_path)

    def started(scheme, *, offers=None, name="127.0.0.1", password=PASSWORD):
        inbox, port, context = Inbox(), free_port(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority().issue_cert(name).configure_cert(context)
        tls = {
            "smtp": {"tls_context": context, "require_starttls": True},
            "smtps": {"ssl_context": context, "auth_require_tls": False},
            "nothing": {"auth_require_tls": False},
        }[offers or scheme]
        server = Controller(
            inbox, "127.0.0.1", port, authenticator=inbox.check, auth_required=True, ready_timeout=30, **tls
        )
        server.start()
        running.callback(server.stop)
        url = f"{scheme}://{quote(USER, safe='')}:{quote(password, safe='')}@127.0.0.1:{port}"
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        for setting, value in zip(_SETTINGS, mail_server(url), strict=True):
            setattr(settings, f"EMAIL_{setting}", value)
        return inbox

    with ExitStack() as running:
        yield started


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_an_invitation_and_a_password_mail_arrive_and_their_links_work(serve, tenant, scheme):
    inbox, admin = serve(scheme), make_member(tenant, admin=True)
    admin.tenant.name = "Müller & Söhne, Großhandel für Büromöbel und Zubehör in Köln"
    with translation.override("de"):
        invite(actor=admin, email="neu@büro.example", mailed=True)
    [(recipients, message)] = inbox.mails
    assert (recipients, message["Subject"].strip()) == (
        ["neu@xn--bro-hoa.example"],
        f"Einladung zu „{admin.tenant.name}“",
    )
    assert admin.tenant.name in message.get_content()
    (client := Client()).post(inbox.link(), {"new_password1": NEW, "new_password2": NEW})
    assert tenant.members.get(user=user_id(client)).user.verified

    (client := Client()).post("/accounts/password/reset/", {"email": admin.user.email})
    client.post(client.get(inbox.link())["Location"], {"password1": NEW, "password2": NEW})
    assert user_id(sign_in(admin.user.email, NEW)) == admin.user_id


@pytest.mark.parametrize(
    ("scheme", "fault"),
    [
        ("smtp", {"offers": "nothing"}),
        ("smtp", {"name": "other.example"}),
        ("smtps", {"name": "other.example"}),
        ("smtp", {"password": "wrong"}),
    ],
)
def test_without_trusted_tls_or_the_right_password_nothing_is_sent(serve, tenant, scheme, fault):
    inbox = serve(scheme, **fault)
    with pytest.raises(Refusal, match="could not be sent"):
        invite(actor=make_member(tenant, admin=True), email="new@example.com", mailed=True)
    assert (inbox.mails, bool(inbox.logins), Invitation.objects.exists()) == ([], "password" in fault, False)
