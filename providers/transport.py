"""One HTTP exchange with a model server, through the `openai` package, within a time and a size limit."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import httpx2
import openai

from providers.connection import Connection
from providers.embeddings.replies import EmbeddingReply
from providers.public_network import NOT_PUBLIC, client_options
from providers.rejections import Rejection, read_rejection
from providers.replies import Completion, Json
from providers.types import ModelError, Refused, Unavailable

CONNECT_SECONDS = 10.0
# A stream spends a few hundred bytes on each token.
MOST_BYTES = 64 * 1024 * 1024
SENT_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_creating = threading.Lock()


def exchange(
    connection: Connection, body: Json, completion: Completion | EmbeddingReply, seconds: float
) -> Rejection | ModelError | None:
    """Fills `completion`, or returns the error.

    Never raises, because the libraries' exceptions contain the request and the server's response text.
    """
    deadline = time.monotonic() + seconds
    headers = {"Content-Type": "application/json"}
    if connection.api_key and "api-version" in connection.query:
        # Azure's dated API reads a key from this header.
        headers["api-key"] = connection.api_key
    try:
        response = client_for(connection).post(
            "/chat/completions" if isinstance(completion, Completion) else "/embeddings",
            cast_to=httpx2.Response,
            content=json.dumps(body, ensure_ascii=False).encode("utf-8", "replace"),
            options={
                "timeout": httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
                "headers": headers,
                "params": connection.query,
            },
            stream=True,
        )
        try:
            if isinstance(completion, EmbeddingReply):
                return _read_vectors(response, completion, deadline)
            return _read(response, completion, deadline)
        finally:
            response.close()
    except openai.APIStatusError as error:
        return read_rejection(error.status_code, error.response.text, error.response.headers)
    except (openai.APIConnectionError, httpx2.RequestError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
        if isinstance(cause, httpx2.ConnectError) and str(cause) == NOT_PUBLIC:
            return Refused("address_not_allowed")
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Unavailable("unreachable", "TLS" if "SSL" in str(cause) else "")
        return Unavailable("timeout" if isinstance(cause, httpx2.TimeoutException) else "dropped")
    except httpx2.InvalidURL:
        return Refused("bad_address")


def client_for(connection: Connection) -> openai.OpenAI:
    """One client for each endpoint: making one costs more than a call, and it keeps the connections open."""
    with _creating:
        return _client(
            connection.api_root, connection.api_key, connection.from_environment, connection.public_only
        )


@lru_cache(maxsize=128)
def _client(base_url: str, api_key: str, from_environment: bool, public_only: bool) -> openai.OpenAI:
    hooks: list[Callable[..., None]] = [] if from_environment else [partial(_own_headers_only, api_key)]
    network = client_options(public_only=public_only)
    http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": hooks}, **network)
    # Without a key the package would take the environment's, or refuse to start.
    return openai.OpenAI(base_url=base_url, api_key=api_key or "none", max_retries=0, http_client=http)


def _own_headers_only(api_key: str, request: httpx2.Request) -> None:
    """The package adds the operator's organisation and custom headers, which no tenant's server may get."""
    for name in set(request.headers) - SENT_HEADERS:
        if (name, request.headers[name]) != ("api-key", api_key):
            del request.headers[name]
    if api_key:
        request.headers["Authorization"] = f"Bearer {api_key}"


def _read(
    response: httpx2.Response, completion: Completion, deadline: float
) -> Rejection | ModelError | None:
    streamed = "event-stream" in response.headers.get("content-type", "")
    pieces = _limited(response, deadline)
    ended = not streamed
    for data in _events(pieces) if streamed else [b"".join(pieces)]:
        if streamed and data == b"[DONE]":
            # Reading on to the end of the body keeps the connection usable.
            ended = True
            continue
        try:
            chunk = json.loads(data.decode("utf-8", "replace"), strict=False)
            if problem := chunk.get("error"):
                return _late_rejection(problem, response)
            if not streamed and not chunk["choices"]:
                return Unavailable("garbled")
            completion.add(chunk)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            return Unavailable("garbled")
        if streamed:
            completion.show()
    if completion.finish == "error":
        return Unavailable()
    return None if ended or completion.finish else Unavailable("dropped")


def _read_vectors(
    response: httpx2.Response, reply: EmbeddingReply, deadline: float
) -> Rejection | ModelError | None:
    try:
        sent = json.loads(b"".join(_limited(response, deadline)))
        if problem := sent.get("error"):
            return _late_rejection(problem, response)
        reply.add(sent)
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError):
        return Unavailable("garbled")
    return None


def _late_rejection(problem: Any, response: httpx2.Response) -> Rejection:
    """Gateways report an error inside a 200 response once streaming has begun."""
    code = problem.get("code") if isinstance(problem, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else 502
    return read_rejection(status, json.dumps(problem), response.headers)


def _limited(response: httpx2.Response, deadline: float) -> Iterator[bytes]:
    """Enforces a total deadline. The library's timeout is per read, so a trickle never triggers it."""
    size = 0
    for piece in response.iter_bytes():
        size += len(piece)
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("The reply takes too long.")
        if size > MOST_BYTES:
            raise httpx2.ReadError("The reply is too large.")
        yield piece


def _events(pieces: Iterator[bytes]) -> Iterator[bytes]:
    # Split as bytes: text lines would also end at U+2028, which JSON leaves unescaped.
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from _data(lines)
    yield from _data([rest])


def _data(lines: list[bytes]) -> Iterator[bytes]:
    return filter(None, (line[5:].strip() for line in lines if line.startswith(b"data:")))
