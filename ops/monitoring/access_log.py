"""Gives each request an id, and logs its route name instead of its URL, which can hold a token or a query."""

import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from http import HTTPMethod
from typing import Any

from django.conf import settings
from django.urls import Resolver404, resolve

from api.mcp.endpoint import PATH as MCP_PATH
from tenants import counters
from tenants.log_context import logged_as

logger = logging.getLogger(__name__)
Application = Callable[[Any, Any, Any], Awaitable[None]]
# Polled constantly, so logged only on failure.
QUIET = ("healthz", "metrics", "static")
# The usual status for a client that left before the answer began.
CLIENT_LEFT = 499


def with_access_log(application: Application) -> Application:
    async def logged(scope: Any, receive: Any, send: Any) -> None:
        request_id, started, status = secrets.token_hex(8), time.monotonic(), CLIENT_LEFT

        async def send_with_id(message: dict[str, Any]) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = [*message.get("headers", []), (b"x-request-id", request_id.encode())]
                message = {**message, "headers": headers}
            await send(message)

        with logged_as(request=request_id):
            try:
                await application(scope, receive, send_with_id)
            except Exception:
                # Logged here, where the line still gets the ids. The server answers 500 and closes.
                logger.exception("A request failed")
                status = 500
            finally:
                if scope["type"] == "http":
                    _log(scope, status, time.monotonic() - started)

    return logged


def _log(scope: Any, status: int, seconds: float) -> None:
    route = _route(scope["path"])
    if route in QUIET and not 400 <= status <= 500:
        return
    counters.count("http_requests", status=f"{status // 100}xx")
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000)}
    logger.info("Request", extra={"fields": fields})


def _route(path: str) -> str:
    if path.startswith(settings.STATIC_URL):
        return "static"
    if path.rstrip("/") == MCP_PATH:
        return "mcp"
    try:
        return resolve(path).view_name
    except Resolver404:
        return "unknown"
