"""The route /mcp: checks host, origin, key, rate and size, and hands the request to the SDK."""

import asyncio
import io
import json
import logging
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.db import InterfaceError, OperationalError
from django.http.request import split_domain_port, validate_host
from django.utils import translation
from django.utils.translation import gettext as _

from accounts.models import ApiKey
from api.access import count_request
from api.deferred_response import Application, ResponseWriter
from api.errors import ApiError
from api.mcp import PATH
from api.mcp.callers import Caller
from api.mcp.oauth.addresses import challenge

logger = logging.getLogger(__name__)
MOST_BYTES = 2**20
# JSON-RPC leaves this code to the server.
REFUSED = -32000


def with_mcp(others: Application, *, version: str) -> Application:
    async def route(scope: Any, receive: Any, send: Any) -> None:
        if scope["path"] in (PATH, f"{PATH}/"):
            await _serve(scope, receive, send, version)
        else:
            await others(scope, receive, send)

    return route


async def _serve(scope: Any, receive: Any, send: Any, version: str) -> None:
    request = ASGIRequest(scope, io.BytesIO())
    caller = Caller(request.headers.get("Authorization", ""), translation.get_language_from_request(request))
    with translation.override(caller.language):
        try:
            _check_addresses(request)
            await _admit(caller)
            if request.method != "POST":
                raise ApiError(405, _("This is an MCP server with Streamable HTTP. Use POST."))
            body = await _body(receive)
        except ApiError as error:
            await _refuse(request, error, send)
            return
        if body is not None:
            protocol = await asyncio.to_thread(_protocol)
            await protocol.serve(caller, body, scope, receive, send, version=version)


@cache
def _protocol() -> ModuleType:
    """The SDK is slow to import and large, so only an installation that uses it pays for it."""
    return import_module("api.mcp.protocol")


def _check_addresses(request: ASGIRequest) -> None:
    try:
        request.get_host()
    except DisallowedHost:
        message = _("This server does not know itself by that name. Add it to AUSLESE_ALLOWED_HOSTS.")
        raise ApiError(421, message) from None
    if (origin := request.headers.get("Origin")) and not _is_ours(origin):
        raise ApiError(403, _("Pages of other sites may not call this server."))


def _is_ours(origin: str) -> bool:
    try:
        host, _port = split_domain_port(urlsplit(origin).netloc)
    except ValueError:
        return False
    return bool(host) and validate_host(host, settings.ALLOWED_HOSTS)


async def _admit(caller: Caller) -> None:
    def count(key: ApiKey) -> None:
        count_request(key, api_name="mcp", limit=settings.MCP_REQUESTS_PER_MINUTE)

    try:
        await caller.run(count)
    except (OperationalError, InterfaceError) as error:
        logger.warning("Could not check a key: %s", type(error).__name__)
        message = _("The database does not answer. Try again in a moment.")
        raise ApiError(503, message, retry_after=5) from None


async def _body(receive: Any) -> bytes | None:
    """None if the client has gone."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MOST_BYTES:
            text = _("A request may have at most %(limit)s MB. Upload larger files to a collection.")
            raise ApiError(413, text % {"limit": MOST_BYTES // 2**20})
        if not message.get("more_body"):
            return bytes(body)
    return None


async def _refuse(request: ASGIRequest, error: ApiError, send: Any) -> None:
    reply = {"jsonrpc": "2.0", "id": None, "error": {"code": REFUSED, "message": str(error)}}
    connection = ResponseWriter(send, [(b"content-type", b"application/json"), (b"allow", b"POST")])
    sign_in = {"WWW-Authenticate": challenge(request)} if error.status == 401 else {}
    await connection.start(error.status, error.headers | sign_in)
    await connection.write(json.dumps(reply, ensure_ascii=False).encode(), last=True)
