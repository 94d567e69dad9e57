"""Turns AUSLESE_SMTP_URL into Django's settings for mail."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from host.errors import HostError

PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


class MailServer(NamedTuple):
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = ""
    starttls: bool = False
    tls: bool = False


def mail_server(url: str) -> MailServer:
    if not url:
        return MailServer()
    try:
        parts = urlsplit(url)
        port = parts.port or PORTS.get(parts.scheme, 0)
    except ValueError:
        parts, port = urlsplit(""), 0
    if parts.scheme not in PORTS or not parts.hostname:
        raise HostError(
            "AUSLESE_SMTP_URL must look like smtp://USER:PASSWORD@HOST:587, or begin with smtps:// or "
            "smtp+plain://. Percent-encode special characters in the password."
        )
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    return MailServer(parts.hostname, port, user, password, parts.scheme == "smtp", parts.scheme == "smtps")
