"""Refuses an oversized request at once. Django would first write all of it to disk, for anyone."""

from collections.abc import Awaitable, Callable
from typing import Any

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_body(application: Application, most_bytes: int) -> Application:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def refuse() -> None:
            headers = [(b"content-type", b"text/plain"), (b"connection", b"close")]
            text = f"A request may have at most {most_bytes // 2**20} MB. Send fewer or smaller files.\n"
            await send({"type": "http.response.start", "status": 413, "headers": headers})
            await send({"type": "http.response.body", "body": text.encode()})

        async def counted() -> Any:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received <= most_bytes:
                return message
            await refuse()
            return {"type": "http.disconnect"}

        await (refuse() if declared > most_bytes else application(scope, counted, send))

    return limited
