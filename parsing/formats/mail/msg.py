"""Outlook's saved mails: properties as streams of an OLE compound file."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from parsing.document import ParsedDocument
from parsing.formats.encoding import decode
from parsing.formats.input_file import InputFile
from parsing.formats.mail.letter import LOGO_BYTES, Letter, as_document

PROPERTIES = "__properties_version1.0"
_SUBJECT, _SENDER, _SENDER_ADDRESS, _SENDER_SMTP, _TO, _CC = 0x37, 0xC1A, 0xC1F, 0x5D01, 0xE04, 0xE03
_BODY, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_DATA, _SHORT_NAME, _NAME, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x3712
_SENT, _DELIVERED = 0x00390040, 0x0E060040
_EMBEDDED = "__substg1.0_3701000D"


def read(storage: Any, source: InputFile) -> ParsedDocument:
    return as_document(letters_in(storage), "application/vnd.ms-outlook", source)


def letters_in(storage: Any) -> list[Letter]:
    folders = sorted(map(tuple, storage.listdir(streams=False, storages=True)))
    return list(_letters(_Item(storage, ()), folders))


class _Item:
    """A mail or an attachment."""

    def __init__(self, storage: Any, path: tuple[str, ...]) -> None:
        self.storage, self.path = storage, path

    def stream(self, name: str) -> bytes:
        path = [*self.path, name]
        return bytes(self.storage.openstream(path).read()) if self.storage.exists(path) else b""

    def data(self, number: int, kind: str = "0102") -> bytes:
        return self.stream(f"__substg1.0_{number:04X}{kind}")

    def text(self, number: int) -> str:
        wide = self.data(number, "001F").decode("utf-16-le", "replace")
        return (wide or decode((self.data(number, "001E") or self.data(number)).rstrip(b"\0"))).rstrip("\0")

    def date(self) -> datetime | None:
        table = self.stream(PROPERTIES)[24 if self.path else 32 :]
        values = {tag: v for tag, _, v in struct.iter_unpack("<IIQ", table[: len(table) // 16 * 16])}
        ticks = values.get(_SENT) or values.get(_DELIVERED) or 0
        if not 0 < ticks < 2 * 10**18:
            return None
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)


def _letters(mail: _Item, folders: list[tuple[str, ...]]) -> Iterator[Letter]:
    """The mail, and then the mails that are attached to it."""
    address = mail.text(_SENDER_SMTP) or mail.text(_SENDER_ADDRESS)
    sender = f"{mail.text(_SENDER)} <{address}>" if "@" in address else mail.text(_SENDER)
    fields = {"From": sender, "To": mail.text(_TO), "Cc": mail.text(_CC)}
    letter = Letter(mail.text(_SUBJECT), fields, mail.date())
    if letter.sent:
        fields["Date"] = f"{letter.sent:%Y-%m-%d %H:%M} UTC"
    if body := (html := mail.text(_HTML)) or mail.text(_BODY):
        letter.bodies.append((body, bool(html)))
    else:
        letter.rtf = mail.data(_RTF)
    embedded = []
    for path in folders:
        if path[:-1] != mail.path or not path[-1].startswith("__attach"):
            continue
        item = _Item(mail.storage, path)
        data, name = item.data(_DATA), item.text(_NAME) or item.text(_SHORT_NAME) or "attachment"
        is_picture = data.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8"))
        if mail.storage.exists([*path, _EMBEDDED, PROPERTIES]):
            embedded.append(_Item(mail.storage, (*path, _EMBEDDED)))
        elif not data:  # A link to a file, or an object of another program
            letter.attach(name, b"\0")
        elif not (is_picture and item.text(_CONTENT_ID) and len(data) < LOGO_BYTES):
            letter.attach(name, data)
    yield letter
    for item in embedded:
        yield from _letters(item, folders)
