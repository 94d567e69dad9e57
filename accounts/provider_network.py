"""Sends allauth's requests to an identity provider, restricted to the sysadmin's allowlist."""

import time
from typing import Any

import httpx2
import requests
from django.utils.translation import gettext as _
from requests.adapters import BaseAdapter
from requests.structures import CaseInsensitiveDict

from providers.addresses import permission
from providers.models import allowed_patterns
from providers.public_network import client_options
from tenants.errors import Refusal

DISCOVERY = "/.well-known/openid-configuration"
SECONDS = 15
MOST_BYTES = 1 << 20
# The last four come from replies that are not shaped as the standard says.
FAULTS = (OSError, httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError)


def allowed(url: str, tenant_id: int) -> str:
    if kind := permission(url.removesuffix(DISCOVERY), allowed_patterns(tenant_id)):
        return kind
    message = _("The address %(address)s is not allowed. A sysadmin can add it to the allowed addresses.")
    raise Refusal(message % {"address": url[:300]})


class _AllowlistAdapter(BaseAdapter):
    def __init__(self, tenant_id: int) -> None:
        super().__init__()
        self.tenant_id = tenant_id

    def send(self, request: Any, *args: Any, **kwargs: Any) -> requests.Response:
        public_only = allowed(request.url.partition("?")[0], self.tenant_id) == "public"
        network = client_options(public_only=public_only)
        headers = {**request.headers, "Accept-Encoding": "identity"}
        body, deadline = b"", time.monotonic() + SECONDS
        with (
            httpx2.Client(timeout=SECONDS, follow_redirects=False, **network) as client,
            client.stream(request.method, request.url, headers=headers, content=request.body) as reply,
        ):
            for piece in reply.iter_raw():
                body += piece
                if len(body) > MOST_BYTES or time.monotonic() > deadline:
                    raise httpx2.ReadError("The reply is too large or too slow.")
        response = requests.Response()
        response.request, response.url, response.status_code = request, request.url, reply.status_code
        # Only this header is copied, so `requests` sees no Location and follows no redirect.
        response.headers = CaseInsensitiveDict({"content-type": reply.headers.get("content-type", "")})
        response._content, response.encoding = body, "utf-8"
        return response

    def close(self) -> None:
        """No connection outlasts its request."""


def session_for(tenant_id: int) -> requests.Session:
    session = requests.Session()
    # It would add the operator's .netrc passwords.
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, _AllowlistAdapter(tenant_id))
    return session
