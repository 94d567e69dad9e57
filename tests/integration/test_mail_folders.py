"""A collection that follows an IMAP folder, against a real Dovecot."""

import io
from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from knowledge import read_job
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.metadata.values import stored_values
from knowledge.sources import stages, terminal
from knowledge.sources.connections import change_source, unfollow
from knowledge.sources.mail import intake, mailbox
from knowledge.sources.mail.servers import allow_mail_server, withdraw_mail_server
from knowledge.sources.models import MailServer, NextSync
from knowledge.sources.sync_run import MOST_WAITS, start_due_syncs
from parsing.child_process import parse
from tenants.errors import Refusal
from tenants.models import Tenant
from tests.guards.traces import tables_holding
from tests.knowledge.sources.following import Followed
from tests.support import following
from tests.support.admins import Visitor
from tests.support.asking import invoice
from tests.support.dovecot import PASSWORD, PLAIN_PASSWORD, Mailbox, dovecot, mail
from tests.support.factories import as_files, document_at, drain, make_tenant
from tests.support.processes import free_port
from tests.support.programs import authority_pem

MARCH = "2026-03/2026-03-17"


@pytest.fixture(scope="module")
def server():
    with dovecot() as running:
        yield running


@pytest.fixture(autouse=True)
def _read_in_this_process(monkeypatch):
    monkeypatch.setattr(read_job, "run_limited", lambda _name, *arguments, **_limits: parse(*arguments))


def allow(tenant, port, host="127.0.0.1", **options):
    options = {"authority": authority_pem(), **options}
    return allow_mail_server(actor=None, tenant=tenant, address=f"{host}:{port}", **options)


@pytest.fixture
def box(server, tenant):
    allow(tenant, server.port)
    return server.new_mailbox()


def settings_of(box, **options):
    location = f"127.0.0.1:{box.server.port}"
    return {"kind": "imap", "location": location, "user": box.user, "credential": PASSWORD, **options}


def followed_by(member, box, **options):
    followed = Followed(member).follow(**settings_of(box, **options))
    drain()
    return followed


def test_a_new_mails_invoice_appears_in_a_saved_table(member, box):
    box.receive(mail("Invoice 1", files={"invoice.md": invoice("Cable", "Plug").encode()}))
    followed = followed_by(member, box)
    table = following.made(member, followed.collection)
    assert following.values(member, table) == ["Cable", "Plug"]

    box.archive()
    box.receive(
        mail("Invoice 2", files={"invoice.md": invoice("Switch").encode()}), mail("Lunch", "At noon?")
    )
    NextSync.objects.update(at=timezone.now() - timedelta(seconds=1))
    start_due_syncs()
    drain()
    assert following.values(member, table) == ["Cable", "Plug", "Switch"]
    assert followed.paths() == [f"{MARCH} {name}.eml" for name in ("Invoice 1", "Invoice 2", "Lunch")]


def test_nothing_changes_in_the_mailbox(member, box):
    box.receive(mail("One"))
    assert followed_by(member, box).status.counts["added"] == 1
    with box.opened() as client:
        assert client.get_flags(client.search()) == {1: ()}


def test_each_mail_is_taken_once_whatever_its_uid(member, box, monkeypatch):
    monkeypatch.setattr(stages, "BATCH", 2)
    folder = "Rechnungen Büro & Co"
    box.receive(mail("One"), mail("Two"), mail("One", Received="by an alias"), mail("Three"), folder=folder)
    followed = followed_by(member, box, folder=folder)
    documents, validity = followed.documents(), followed.source.cursor.partition(":")[0]
    assert len(documents) == 3
    assert followed.sync() == {}

    with box.opened() as client:
        client.delete_folder(folder)
    box.receive(mail("Four"), mail("Three", Received="by the new server"), mail("One"), folder=folder)
    assert followed.sync() == {"added": 1}
    assert followed.source.cursor.partition(":")[0] != validity
    assert followed.documents().items() > documents.items()
    assert f"{MARCH} Four.eml" in followed.paths()


def test_different_mails_with_the_same_header_are_all_taken(member, box):
    box.receive(*(mail("Scan", text, **{"Message-ID": "<1@scanner>"}) for text in ("12.00", "21.00")))
    assert followed_by(member, box).paths() == [f"{MARCH} Scan (2).eml", f"{MARCH} Scan.eml"]


def test_any_subject_gives_a_name(member, box):
    raw = b"From: a@acme.example\r\nSubject: Gr\xfc\xdfe =?bad?Q?x?=\r\n\r\ntext"
    box.receive(mail("../AW: Rechnung 7/26 für März.zip"), mail(""), mail("x" * 3000), raw)
    names = [path.removeprefix(MARCH) for path in followed_by(member, box).paths()]
    assert names == [" .. AW Rechnung 7 26 für März.zip.eml", " Grüße x.eml", f" {'x' * 100}.eml", ".eml"]


def test_old_and_deleted_mails_are_left_out(member, box):
    box.receive(mail("Old"), at=datetime(2026, 1, 31, 12, tzinfo=UTC))
    box.receive(mail("Deleted"), mail("New"))
    with box.opened() as client:
        client.delete_messages([2])
    followed = followed_by(member, box, since=date(2026, 2, 1))
    assert followed.paths() == [f"{MARCH} New.eml"]
    values = stored_values(document_at(followed.collection, f"{MARCH} New.eml"), "source")
    assert values == {"source": "imap", "source_modified": "2026-03-17T09:00:00+00:00"}


def test_the_collection_stays_open_to_changes_and_a_deleted_mail_stays_away(member, box):
    box.receive(mail("Wombatpeak"))
    followed = followed_by(member, box)
    import_files(**followed.target, files=as_files({"own.txt": "own"})).raise_refusal()
    drain()
    delete_document(actor=member, document=document_at(followed.collection, f"{MARCH} Wombatpeak.eml"))
    assert tables_holding("wombatpeak") == []
    assert followed.sync(full=True) == {}
    unfollow(**followed.target)
    box.receive(mail("Next"))
    assert followed.follow(**settings_of(box)).sync() == {"added": 1}
    assert followed.paths() == [f"{MARCH} Next.eml", "own.txt"]


def test_a_mail_that_cannot_be_stored_is_tried_again_and_holds_up_no_other(member, box):
    box.receive(mail("Large", "many words " * 120_000), mail("Small"))
    Tenant.objects.update(max_storage_mb=1)
    followed = followed_by(member, box)
    assert (followed.paths(), followed.remarks) == ([f"{MARCH} Small.eml"], {"not_stored": (1, [])})
    Tenant.objects.update(max_storage_mb=None)
    assert (followed.sync(), followed.remarks) == ({"added": 1}, {})


def test_a_mail_that_is_too_large_is_listed_as_failed(member, box, monkeypatch):
    for module in (mailbox, intake):
        monkeypatch.setattr(module, "MOST_MAIL_BYTES", 1000)
    box.receive(mail("Large", "words\n" * 1000))
    assert (
        document_at(followed_by(member, box).collection, f"{MARCH} Large.eml").content.failure == "too_large"
    )


def test_starttls_and_a_plain_login_work(member, server):
    allow(member.tenant, server.starttls_port, starttls=True)
    (box := Mailbox(server, "plain@example.org")).receive(mail("One"))
    assert followed_by(member, box, location="127.0.0.1", credential=PLAIN_PASSWORD).paths()


@pytest.mark.parametrize(
    ("host", "port", "options", "problem"),
    [
        ("127.0.0.1", "port", {"authority": ""}, "certificate"),
        ("127.0.0.1", "starttls_port", {"authority": "", "starttls": True}, "certificate"),
        ("localhost", "port", {}, "certificate"),
        ("127.0.0.1", "starttls_port", {}, "no_tls"),
    ],
)
def test_no_password_is_sent_without_trusted_tls(member, server, host, port, options, problem):
    allowed, box = allow(member.tenant, getattr(server, port), host, **options), server.new_mailbox()
    status = followed_by(member, box, location=allowed.address).status
    assert (status.source.problem, "no password was sent" in status.error) == (problem, True)
    assert box.user not in (server.folder / "log").read_text()


def test_problems_name_their_cause_and_delete_nothing(member, box, monkeypatch):
    box.receive(mail("One"), folder="Invoices")
    assert "INBOX, Invoices" in followed_by(member, box, folder="Invoice").status.error
    followed = followed_by(member, box, folder="Invoices", credential="wrong")
    assert followed.source.problem == "mail_sign_in"
    change_source(**followed.target, credential=PASSWORD)
    drain()
    assert (followed.source.problem, len(followed.paths())) == ("", 1)
    monkeypatch.setattr(mailbox, "MOST_MAILS", 0)
    assert (followed.sync(), followed.source.problem) == ({}, "too_many_mails")
    withdraw_mail_server(actor=None, server=MailServer.objects.get())
    assert (followed.sync(), followed.source.problem) == ({}, "server_not_allowed")
    assert followed.paths()

    monkeypatch.setitem(MOST_WAITS, "unreachable", 0)
    silent = allow(member.tenant, free_port())
    assert followed_by(member, box, location=silent.address).source.problem == "unreachable"


def test_only_a_server_that_is_allowed_for_this_tenant_can_be_followed(member, server):
    allow(make_tenant(), server.port)
    with pytest.raises(Refusal, match="not a mail server that a sysadmin has allowed"):
        followed_by(member, server.new_mailbox())
    for address in ("", "a b", "a..b", "a:0", "a:70000", "user@a", "https://a", "a" * 64):
        with pytest.raises(Refusal, match="Write the mail server like"):
            allow_mail_server(actor=None, tenant=member.tenant, address=address)
    for text in ("no certificate", "ü", (server.folder / "server.pem").read_text()):
        with pytest.raises(Refusal, match="certificate"):
            allow(member.tenant, 1, authority=text)


def test_the_page_and_the_api_follow_and_never_show_the_password(member, box):
    box.receive(mail("One"))
    visitor, by_page, by_api = Visitor(member.user), Followed(member), Followed(member)
    url = reverse("knowledge:source", args=[by_page.collection.name])
    form = settings_of(box, action="follow", interval_minutes=5)
    refused = visitor.post(url, form | {"since": "March"})
    assert (refused.status_code, "Köln" in refused.text, box.user in refused.text) == (400, False, True)
    assert visitor.post(url, form | {"since": "2026-03-01"}).status_code == 302
    path = f"collections/{by_api.collection.name}/source/"
    visitor.api("POST", path, 201, **settings_of(box))
    drain()
    assert "1 new mail" in visitor.get(url).text
    shown = visitor.api("GET", path)
    assert (shown["user"], shown["folder"], shown["counts"]["added"]) == (box.user, "INBOX", 1)
    assert tables_holding("Köln") == []


def test_the_commands_allow_and_follow(tenant, server, tmp_path, monkeypatch):
    def run(name, *arguments):
        call_command(name, *arguments, f"--tenant={tenant.slug}", stdout=(out := io.StringIO()), stderr=out)
        return out.getvalue()

    monkeypatch.setattr(terminal, "sleep", lambda _seconds: drain())
    (box := server.new_mailbox()).receive(mail("One"))
    (password := tmp_path / "password").write_text(f"{PASSWORD}\n")
    (authority := tmp_path / "authority").write_text(authority_pem())
    address = f"127.0.0.1:{server.port}"
    arguments = [
        f"imaps://{address}",
        "--collection=mail",
        f"--user={box.user}",
        f"--credential-file={password}",
    ]
    with pytest.raises(CommandError, match="allowed"):
        run("follow", *arguments)
    run("allow_mail_server", address, f"--authority-file={authority}")
    assert "1 added" in run("follow", *arguments)
    run("allow_mail_server", address, "--withdraw")
    with pytest.raises(CommandError, match="no longer allowed"):
        run("sync", "--collection=mail")
