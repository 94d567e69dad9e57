"""The addresses under which the server names itself."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from api.mcp import PATH

LOOPBACK = ("127.0.0.1", "localhost", "::1")
SCOPE = "mcp"


def issuer(request: HttpRequest) -> str:
    """Without a public address it is whatever the client typed, since clients compare the two."""
    if urlsplit(settings.PUBLIC_URL).hostname in LOOPBACK:
        return f"{urlsplit(settings.PUBLIC_URL).scheme}://{request.get_host()}"
    return settings.PUBLIC_URL


def resource(request: HttpRequest) -> str:
    return issuer(request) + PATH


def challenge(request: HttpRequest) -> str:
    """The WWW-Authenticate header, from which a client learns where to sign in."""
    error = 'error="invalid_token", ' if "Authorization" in request.headers else ""
    return f'Bearer {error}resource_metadata="{issuer(request)}{reverse("oauth:resource")}", scope="{SCOPE}"'
