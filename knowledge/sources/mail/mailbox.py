"""Reads one IMAP folder. It is opened with EXAMINE and fetched with PEEK, so not even a flag changes."""

import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import CapabilityError, IMAPClientAbortError, IMAPClientError, LoginError

from knowledge.sources.mail.servers import mail_servers, tls_context
from knowledge.sources.models import MailServer, Source
from knowledge.sources.problems import ItemProblem, SourceProblem, TemporaryProblem
from providers.keys import decrypt_key
from providers.types import Refused
from tenants.storable import one_line

TIMEOUT = SocketTimeout(connect=15, read=60)
# A mail is held in memory while it is fetched.
MOST_MAIL_BYTES = 150 * 2**20
# The answer to a search is one line, and imaplib takes a megabyte for it.
MOST_MAILS = 100_000
NAMED_FOLDERS = 30


@dataclass(frozen=True)
class Mail:
    received: datetime
    size: int
    # Only the header of a mail that is too large.
    data: bytes


@contextmanager
def _as_source_problems() -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise SourceProblem("certificate", error.verify_message.rstrip(".")) from None
    except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
        raise TemporaryProblem("unreachable") from None
    except (ssl.SSLError, CapabilityError):
        raise SourceProblem("no_tls") from None
    except LoginError as error:
        # RFC 5530's code for a server that cannot check passwords at the moment.
        away = "[UNAVAILABLE]" in str(error) or isinstance(error.__context__, IMAPClientAbortError)
        raise TemporaryProblem("unreachable") if away else SourceProblem("mail_sign_in") from None
    except (OSError, IMAPClientAbortError):
        raise TemporaryProblem("unreachable") from None
    except IMAPClientError as error:
        raise SourceProblem("bad_mail_reply", type(error).__name__) from None


class Mailbox:
    def __init__(self, source: Source) -> None:
        self.source = source
        server = mail_servers().filter(address=source.location.removeprefix("imap://")).first()
        if server is None:
            raise SourceProblem("server_not_allowed")
        with _as_source_problems(), ExitStack() as opened:
            self._connect(server, opened)
            self._sign_in()
            folder = self._examine()
            if folder[b"EXISTS"] > MOST_MAILS:
                raise SourceProblem("too_many_mails", str(MOST_MAILS))
            # UIDs mean the same mails only as long as this number stays.
            self.validity: int = folder[b"UIDVALIDITY"]
            self.close = opened.pop_all().close

    def _connect(self, server: MailServer, opened: ExitStack) -> None:
        host, _colon, port = server.address.partition(":")
        context = tls_context(server.authority)
        client = IMAPClient(host, int(port), ssl=not server.starttls, ssl_context=context, timeout=TIMEOUT)
        self.client = opened.enter_context(client)
        client.normalise_times = False
        if server.starttls:
            client.starttls(context)

    def _sign_in(self) -> None:
        try:
            password = decrypt_key(self.source.encrypted_credential, self.source.location)
        except Refused:
            raise SourceProblem("credential") from None
        user = self.source.mail_user
        # LOGIN carries only ASCII, and not every server has PLAIN.
        sign_in = self.client.login if (user + password).isascii() else self.client.plain_login
        sign_in(user, password)

    def _examine(self) -> dict[bytes, Any]:
        try:
            folder: dict[bytes, Any] = self.client.select_folder(self.source.mail_folder, readonly=True)
        except IMAPClientAbortError:
            raise
        except IMAPClientError:
            names = sorted(
                one_line(str(name))[:100] for _flags, _separator, name in self.client.list_folders()
            )
            raise SourceProblem("no_mail_folder", ", ".join(names[:NAMED_FOLDERS])) from None
        return folder

    def uids_after(self, last: int) -> list[int]:
        since = ["SINCE", self.source.mail_since] if self.source.mail_since else []
        with _as_source_problems():
            found = self.client.search(["UID", f"{last + 1}:*", "UNDELETED", *since])
        # "N:*" includes the newest mail, even if its UID is below N.
        return sorted(uid for uid in found if uid > last)

    def fetch(self, uid: int) -> Mail | None:
        """None if it has left the folder."""
        with _as_source_problems():
            try:
                facts = self.client.fetch([uid], ["INTERNALDATE", "RFC822.SIZE"]).get(uid)
                if facts is None:
                    return None
                size = facts.get(b"RFC822.SIZE") or 0
                part = "HEADER" if size > MOST_MAIL_BYTES else ""
                fetched = self.client.fetch([uid], [f"BODY.PEEK[{part}]"]).get(uid, {})
            except IMAPClientAbortError:
                raise
            except IMAPClientError:
                raise ItemProblem("not_fetched") from None
        if not (data := fetched.get(f"BODY[{part}]".encode())):
            raise ItemProblem("not_fetched")
        return Mail(facts.get(b"INTERNALDATE") or datetime.now(UTC), size, data)
