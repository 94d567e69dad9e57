"""Lets a view finish its response after Django has released the request.

Django holds a thread and a database connection per request until the last byte, even for an asynchronous
stream. A few long answers would exhaust the pool.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol

from django.http import HttpRequest

Application = Callable[[Any, Any, Any], Awaitable[None]]
_KEY = "auslese.handover"


class ResponseWriter:
    """The response, with the headers that the view and the middleware have given it."""

    def __init__(self, send: Callable[[Any], Awaitable[None]], headers: list[tuple[bytes, bytes]]) -> None:
        self._send = send
        self._headers = [(name, value) for name, value in headers if name.lower() != b"content-length"]
        self.started = False

    async def start(self, status: int = 200, headers: dict[str, str] | None = None) -> None:
        added = [(name.encode(), value.encode()) for name, value in (headers or {}).items()]
        self.started = True
        await self._send({"type": "http.response.start", "status": status, "headers": self._headers + added})

    async def write(self, body: bytes, *, last: bool = False) -> None:
        if not self.started:
            await self.start()
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})


class DeferredWork(Protocol):
    """The remaining work of a request, run after Django has released it."""

    async def finish(self, connection: ResponseWriter) -> None: ...

    async def leave(self) -> None:
        """Always called last, even if the client has disconnected."""


def defer(request: HttpRequest, rest: DeferredWork) -> None:
    """Defers the response. Only the headers of the view's own response are then used."""
    request.scope[_KEY].append(rest)  # type: ignore[attr-defined]


def with_deferred_responses(application: Application) -> Application:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        handed: list[DeferredWork] = []
        starts: list[Any] = []

        async def hold_back(message: Any) -> None:
            if not handed:
                await send(message)
            elif message["type"] == "http.response.start":
                starts.append(message)

        async def until_gone() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        try:
            await application({**scope, _KEY: handed}, receive, hold_back)
            if starts:
                await _first_of(
                    handed[0].finish(ResponseWriter(send, list(starts[0]["headers"]))), until_gone()
                )
        finally:
            if handed:
                await handed[0].leave()

    return serve


async def _first_of(*coroutines: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    for task in tasks:
        with contextlib.suppress(asyncio.CancelledError, OSError):
            await task
