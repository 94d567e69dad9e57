"""Turns fetched mails into documents, each mail once."""

import hashlib
import io
import re
from collections import Counter
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from typing import IO

from django.utils import timezone

from jobs.models import Run
from knowledge.imports import import_files
from knowledge.metadata.values import set_source_metadata
from knowledge.sources.mail.mailbox import MOST_MAIL_BYTES, Mail
from knowledge.sources.models import Source, TakenMail
from parsing.errors import Unreadable
from tenants.storable import one_line

# Servers add other fields on delivery, and when they filter or migrate a mailbox.
_SENDERS_FIELDS = ("Message-ID", "Date", "From", "To", "Subject")
LONGEST_SUBJECT = 100


def _head_and_body(data: bytes) -> tuple[bytes, bytes]:
    head, _gap, body = data.replace(b"\r\n", b"\n").partition(b"\n\n")
    return head, body


def digest_of(mail: Mail) -> str:
    """A Message-ID alone will not do: scanners and billing programs omit or repeat it."""
    head, body = _head_and_body(mail.data)
    fields = BytesHeaderParser().parsebytes(head)
    said = ["".join(str(fields.get(name, "")).split()) for name in _SENDERS_FIELDS]
    return hashlib.sha256(ascii(said).encode() + body.rstrip()).hexdigest()


def path_of(mail: Mail) -> str:
    # It brings the readers of all attachments, which most processes never need.
    from parsing.formats.mail.eml import subject_in

    subject = one_line(subject_in(_head_and_body(mail.data)[0]))
    subject = " ".join(re.sub(r'[\\/:*?"<>|]', " ", subject).split())[:LONGEST_SUBJECT]
    day = timezone.localtime(mail.received).date().isoformat()
    return f"{day[:7]}/{day} {subject}".strip(" .") + ".eml"


@dataclass(frozen=True)
class _File:
    mail: Mail

    def __call__(self) -> IO[bytes]:
        if self.mail.size > MOST_MAIL_BYTES:
            raise Unreadable("too_large", f"{MOST_MAIL_BYTES // 2**20} MB")
        return io.BytesIO(self.mail.data)


def _store(run: Run, source: Source, mail: Mail, counts: Counter[str]) -> str:
    """The code of the problem, if there is one."""
    taken = {"collection": source.collection, "digest": digest_of(mail)}
    if TakenMail.objects.filter(**taken).exists():
        return ""
    files = [(path_of(mail), _File(mail))]
    result = import_files(actor=None, collection=source.collection, files=files, parent=run, keep_both=True)
    if result.refused:
        return "not_stored"
    TakenMail.objects.create(**taken)
    values = {"source": "imap", "source_modified": mail.received}
    set_source_metadata(document=result.documents[0], values=values)
    counts["added"] += 1
    return ""


def take_mails(run: Run, source: Source, mails: list[tuple[int, Mail | str | None]]) -> Counter[str]:
    """Each UID comes with its mail, a problem's code, or None if it has left the folder.

    A mail that could not be taken becomes an item, which the next sync tries again.
    """
    counts: Counter[str] = Counter()
    for uid, mail in mails:
        if problem := _store(run, source, mail, counts) if isinstance(mail, Mail) else mail:
            source.items.update_or_create(key=uid, defaults={"problem": problem, "fetched_in": source.round})
        else:
            source.items.filter(key=uid).delete()
    return counts
