import asyncio

import pytest

from ops.web.body_limit import limit_body


@pytest.mark.parametrize(
    ("declared", "chunks", "status", "chunks_read"),
    [(None, 2, 200, 2), (b"8", 2, 200, 2), (b"40", 10, 413, 0), (None, 10, 413, 3)],
)
def test_a_body_over_the_limit_is_refused_before_the_rest_is_read(declared, chunks, status, chunks_read):
    read, sent = [], []

    async def receive():
        read.append(1)
        return {"type": "http.request", "body": b"1234", "more_body": len(read) < chunks}

    async def send(message):
        sent.append(message)

    async def application(scope, receive, send):
        while (message := await receive()).get("more_body"):
            pass
        if message["type"] == "http.request":
            await send({"status": 200})

    scope = {"headers": [(b"content-length", declared)] if declared else []}
    asyncio.run(limit_body(application, 8)(scope, receive, send))
    assert (sent[0]["status"], len(read)) == (status, chunks_read)
