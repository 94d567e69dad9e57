"""A real Dovecot 2.3 on loopback. Every address has a mailbox, and its domain decides the password."""

import grp
import itertools
import ssl
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import Path

from imapclient import IMAPClient

from tests.support.processes import free_port
from tests.support.programs import authority_pem, program, server_folder, serving, unprivileged

PASSWORD = 'Grüße "aus" Köln\\ '
PLAIN_PASSWORD = 'a "quoted" \\ one'
_numbers = itertools.count(1)
_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_login_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:~/mail
mail_fsync = never
auth_failure_delay = 0
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
passdb {{
  driver = passwd-file
  args = username_format=%d {folder}/passwords
}}
userdb {{
  driver = static
  args = home={folder}/homes/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


@dataclass
class Dovecot:
    folder: Path
    port: int
    starttls_port: int

    def new_mailbox(self):
        return Mailbox(self, f"invoices{next(_numbers)}@example.com")


@dataclass
class Mailbox:
    """What its owner does in a mail program."""

    server: Dovecot
    user: str

    @contextmanager
    def opened(self, folder="INBOX"):
        context = ssl.create_default_context(cadata=authority_pem())
        with IMAPClient("127.0.0.1", self.server.port, ssl_context=context, timeout=30) as client:
            client.plain_login(self.user, PASSWORD if self.user.endswith(".com") else PLAIN_PASSWORD)
            if not client.folder_exists(folder):
                client.create_folder(folder)
            client.select_folder(folder)
            yield client

    def receive(self, *mails, folder="INBOX", at=datetime(2026, 3, 17, 9, tzinfo=UTC)):
        with self.opened(folder) as client:
            for each in mails:
                client.append(folder, bytes(each), msg_time=at)

    def archive(self, folder="INBOX"):
        with self.opened("Archive"), self.opened(folder) as client:
            client.move(client.search(), "Archive")


def mail(subject, text="Please find our invoice attached.", *, files=None, **headers):
    message = EmailMessage()
    usual = {
        "From": "billing@acme.example",
        "To": "invoices@example.com",
        "Date": "17 Mar 2026 09:00:00 +0000",
    }
    for name, value in {**usual, "Subject": subject, **headers}.items():
        message[name] = value
    message.set_content(text)
    for name, data in (files or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


@contextmanager
def dovecot():
    account = unprivileged()
    names = {"user": account.pw_name, "group": grp.getgrgid(account.pw_gid).gr_name}
    with server_folder() as folder:
        server = Dovecot(folder, free_port(), free_port())
        passwords = {"example.com": PASSWORD, "example.org": PLAIN_PASSWORD}
        lines = (f"{domain}:{{PLAIN}}{password}::::::\n" for domain, password in passwords.items())
        (folder / "passwords").write_text("".join(lines), encoding="utf-8")
        (folder / "settings").write_text(_SETTINGS.format(**vars(server), **names))
        command = [program("dovecot", "dovecot-imapd"), "-F", "-c", folder / "settings"]
        with serving(command, folder, server.port):
            yield server
