"""Dynamic client registration (RFC 7591).

Anyone may register, so nothing is stored: a client's id is its signed metadata, and its secret is derived
from the id.
"""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from django.core.signing import BadSignature, Signer
from django.utils.crypto import salted_hmac
from pydantic import AfterValidator, BaseModel, Field

from api.mcp.oauth.addresses import LOOPBACK, SCOPE
from tenants.storable import one_line

AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]
GRANT_TYPES = ["authorization_code", "refresh_token"]
# Desktop programs whose scheme is no reversed domain name, as RFC 8252 would have it.
PROGRAM_SCHEMES = ("cursor", "vscode", "vscode-insiders")
_URI = re.compile(r"[a-z][a-z0-9.+-]*:[A-Za-z0-9._~:/?\[\]@!$&'()*+,;=%-]+")


def _checked_redirect(uri: str) -> str:
    parts = urlsplit(uri)
    if parts.scheme in ("http", "https"):
        fits = bool(parts.hostname) and parts.port != 0 and (parts.scheme == "https" or _is_local(uri))
    else:
        fits = parts.scheme in PROGRAM_SCHEMES or "." in parts.scheme
    # A user name before the host would mislead whoever reads the address.
    if not (fits and _URI.fullmatch(uri)) or re.search("[@%]", parts.netloc):
        raise ValueError("use https, or http with localhost, without a user name or fragment")
    return uri


def _is_local(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme == "http" and parts.hostname in LOOPBACK


def _without_local_port(uri: str) -> str:
    """A desktop program listens on whichever port is free (RFC 8252, section 7.3)."""
    return re.sub(r"^(http://(?:127\.0\.0\.1|localhost|\[::1\])):[0-9]{1,5}(?=/|\?|$)", r"\1", uri)


class Metadata(BaseModel):
    """What is used of a registration. The rest is ignored."""

    redirect_uris: list[Annotated[str, Field(max_length=300), AfterValidator(_checked_redirect)]] = Field(
        min_length=1, max_length=10
    )
    client_name: str | None = None
    token_endpoint_auth_method: Literal["none", "client_secret_basic", "client_secret_post"] | None = None


@dataclass(frozen=True)
class Client:
    client_id: str
    name: str
    redirect_uris: list[str]
    is_public: bool

    @property
    def secret(self) -> str:
        return salted_hmac("oauth.client_secret", self.client_id, algorithm="sha256").hexdigest()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.client_id.encode()).hexdigest()

    def may_return_to(self, uri: str) -> bool:
        return _without_local_port(uri) in map(_without_local_port, self.redirect_uris)


def _signer() -> Signer:
    # The usual colon would end the id in an Authorization header.
    return Signer(salt="oauth.client", sep="~")


def client_with(client_id: str | None) -> Client | None:
    try:
        _nonce, name, redirect_uris, is_public = _signer().unsign_object(client_id or "")
    except BadSignature:
        return None
    return Client(client_id or "", name, redirect_uris, is_public)


def register(metadata: Metadata) -> dict[str, Any]:
    """The reply to the registration."""
    method = metadata.token_endpoint_auth_method or "client_secret_basic"
    name = "".join(filter(str.isprintable, one_line(metadata.client_name or "")))[:100].strip() or "MCP"
    fields = [secrets.token_urlsafe(9), name, metadata.redirect_uris, method == "none"]
    client = Client(
        _signer().sign_object(fields, compress=True), name, metadata.redirect_uris, method == "none"
    )
    return {
        "client_id": client.client_id,
        "client_id_issued_at": int(time.time()),
        "client_name": name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": SCOPE,
        **({} if client.is_public else {"client_secret": client.secret, "client_secret_expires_at": 0}),
    }


def destination_of(uri: str) -> str:
    """Who gets the code, for people to judge. Empty for a port on their own computer."""
    parts = urlsplit(uri)
    if _is_local(uri):
        return ""
    return (parts.hostname or "") if parts.scheme == "https" else f"{parts.scheme}:"
