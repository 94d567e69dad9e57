"""Mails in the internet's own format."""

import re
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import parsedate_to_datetime
from pathlib import Path

from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.encoding import decode
from parsing.formats.input_file import InputFile
from parsing.formats.mail.letter import LOGO_BYTES, Letter, as_document

_FIELD = re.compile(r"^([!-9;-~]+):", re.MULTILINE)
_PADDED_GAP = re.compile(rb"(?:[ \t]*+\S[^\n]*+\n)++[ \t]+\r?\n")
_TECHNICAL = {"mime-version", "message-id", "received", "return-path", "content-type", "delivered-to"}
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")


class _Lenient(Compat32):
    """Gives headers as text. The strict parsers raise on addresses that mail programs accept."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return re.sub(r"\r?\n[ \t]*", " ", decode(value.encode("utf-8", "surrogateescape"))).strip()


def recognises(source: InputFile) -> bool:
    head = re.split(r"\r?\n\r?\n", source.opening or "", maxsplit=1)[0]
    if not (_FIELD.match(head) or head.startswith("From ")):
        return False
    names = {name.lower() for name in _FIELD.findall(head)}
    if source.suffix == ".eml":
        return bool(names & {"from", "to", "subject", *_TECHNICAL})
    # A memo may open with From and To as well.
    return bool(names & _TECHNICAL) and ("from" in names or "received" in names)


def read(source: InputFile) -> ParsedDocument:
    return as_document([letter_in(source.path)], "message/rfc822", source)


def letter_in(path: Path) -> Letter:
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if _PADDED_GAP.match(data):  # An editor's spaces on the line after the headers would hide every part.
        data = re.sub(rb"(?m)^[ \t]+(?=\r?$)", b"", data)
    message = message_from_bytes(data, policy=_Lenient())
    fields = {name: _decoded(message.get(name, "")) for name in ("From", "To", "Cc", "Date")}
    letter = Letter(_decoded(message.get("Subject", "")), fields)
    with suppress(ValueError, OverflowError):
        letter.sent = parsedate_to_datetime(fields["Date"])
        fields["Date"] = f"{letter.sent:%Y-%m-%d %H:%M}"
    try:
        _collect(message, letter)
    except (RecursionError, MessageError) as error:
        raise Unreadable("damaged") from error
    return letter


def subject_in(head: bytes) -> str:
    return _decoded(message_from_bytes(head, policy=_Lenient()).get("Subject", ""))


def _decoded(header: str) -> str:
    def words(found: re.Match[str]) -> str:
        try:
            parts = decode_header(found[0])
        except MessageError:
            return found[0]
        return "".join(part if isinstance(part, str) else decode(part, declared=c) for part, c in parts)

    return re.sub(r"(?:=\?[^?\s]+\?[bBqQ]\?[^?]*\?=(?:\s+(?==\?))?)+", words, header)


def _collect(part: Message, letter: Letter) -> None:
    kind, name = part.get_content_type(), _decoded(part.get_filename() or "")
    payload = part.get_payload() if part.is_multipart() else []
    inner = [child for child in payload if isinstance(child, Message)]
    if kind == "message/rfc822" and inner:
        letter.attach(f"{name.removesuffix('.eml') or 'message'}.eml", inner[0].as_bytes(policy=Compat32()))
    elif inner:
        for child in _one_body(inner) if kind == "multipart/alternative" else inner:
            _collect(child, letter)
    elif isinstance(data := part.get_payload(decode=True), bytes) and kind not in _SIGNATURES:
        attached = part.get_content_disposition() == "attachment"
        if kind.startswith(("text/plain", "text/html", "multipart/")) and not (attached or name):
            letter.bodies.append((decode(data, declared=part.get_content_charset()), kind == "text/html"))
        elif attached or not (kind.startswith("image/") and part["Content-ID"] and len(data) < LOGO_BYTES):
            letter.attach(name or kind.replace("/", "."), data)


def _one_body(alternatives: list[Message]) -> list[Message]:
    """HTML keeps the tables that its plain twin flattens. Scripts put their attachments here too."""
    files = [
        part
        for part in alternatives
        if part.get_filename() or part.get_content_maintype() not in ("text", "multipart")
    ]
    bodies = [part for part in alternatives if part not in files]
    rich = [part for part in bodies if part.get_content_type().startswith(("text/html", "multipart/"))]
    return (rich or bodies[:1])[-1:] + files
