"""A scripted OpenAI-compatible server on loopback. It tests the machinery and says nothing about quality.

with ModelServer() as server:
    server.queue("plain text", {"sent": "as JSON"}, call("read", path="a.pdf"), rate_limited(1))
    server.respond = lambda request: {"echo": request.text}  # once the queue is empty
    ...  # point the product at server.url
    assert server.requests[0].text and server.peak <= 4
"""

import contextlib
import json
import socket
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import BaseModel

from providers.truncation import is_typical_limit


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict
    # The caller's port, which tells the process that it is.
    port: int = 0

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def text(self):
        """The content of all messages."""
        return "\n".join(str(message.get("content") or "") for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def measures_context(self):
        return self.text.endswith('above. Reply with the word "ready".')

    @property
    def schema_name(self):
        """The name of the pydantic class that a structured call asks for."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")


@dataclass(frozen=True)
class Answer:
    """One scripted reply. Anything else in a script stands for `Answer(content=it)`."""

    content: object = None
    tool_calls: tuple = ()
    finish: str | None = None
    delay: float = 0.0
    # Between the pieces of a stream.
    pause: float = 0.0
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Sent as the body in place of a completion.
    raw: str | None = None
    # "hang", "drop" (before the reply) or "break" (in the middle of it).
    fault: str | None = None


def call(name, /, **arguments):
    return Answer(tool_calls=((name, arguments),))


def calls(*pairs):
    """Several tool calls in one reply, each as (name, arguments); a string of arguments is sent as it is."""
    return Answer(tool_calls=pairs)


def slow(reply, seconds):
    return replace(_as_answer(reply), delay=seconds)


def cut_off(reply, keep=0.6, finish="length"):
    text = _as_text(reply)
    return Answer(text[: int(len(text) * keep)], finish=finish)


def error(status, message="Scripted failure.", *, code=None, param=None, headers=None):
    body = {"error": {"message": message, "type": "scripted", "code": code, "param": param}}
    return Answer(status=status, raw=json.dumps(body), headers=headers or {})


def rate_limited(retry_after=0):
    return error(429, "Rate limit reached.", headers={"Retry-After": str(retry_after)})


def server_error():
    return error(500, headers={"Retry-After": "0"})


def unauthorized():
    return error(401, "Incorrect API key provided.", code="invalid_api_key")


def too_long():
    return error(400, "This model's maximum context length is exceeded.", code="context_length_exceeded")


def redirect(url):
    return Answer(status=307, raw="", headers={"Location": url})


def hang():
    return Answer(fault="hang")


def drop():
    return Answer(fault="drop")


def broken_off(reply):
    return replace(_as_answer(reply), fault="break")


def garbled():
    """A body that is no completion. For garbled content, queue any text that is not the wanted JSON."""
    return Answer(raw='<html>{"choices": [')


@dataclass
class Quirks:
    """The ways in which compatible servers differ."""

    think_tags: bool = False
    # The whole reply arrives as reasoning, with empty content.
    reasoning_only: bool = False
    fenced_json: bool = False
    tool_calls_at_index_0: bool = False
    tool_calls_without_id: bool = False
    tool_calls_finish_stop: bool = False
    no_json_schema: bool = False
    # Accepts a response format and does nothing with it; a script sees no format in the request.
    ignores_response_format: bool = False
    system_only_first: bool = False
    no_usage: bool = False
    # Such as "max_tokens", "max_completion_tokens", "temperature", "response_format", "stream_options".
    refused_parameters: tuple = ()
    context_characters: int | None = None

    def refusal(self, request):
        for name in self.refused_parameters:
            if name in request.body:
                return error(
                    400, f"Unsupported parameter: '{name}'.", code="unsupported_parameter", param=name
                )
        if self.no_json_schema and request.schema_name:
            return error(400, "response_format of type 'json_schema' is not supported with this model.")
        if self.system_only_first and any(message["role"] == "system" for message in request.messages[1:]):
            return error(400, "System message must be at the beginning.")
        if self.context_characters is not None and len(request.text) > self.context_characters:
            return too_long()
        return None


class ModelServer:
    """Replies from the queue, else from `respond(request)`. `delay` applies to every reply."""

    root = "/v1"
    query = ""

    def __init__(self, respond=None, *, delay=0.0, quirks=None, api_key=None, port=0):
        self.respond = respond
        self.delay = delay
        self.quirks = quirks or Quirks()
        self.api_key = api_key
        self._replies = deque()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._sockets = set()
        self._active = 0
        self.reset()
        self._http = _Listener(("127.0.0.1", port), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{self.root}{self.query}"

    def reset(self):
        self._replies.clear()
        self.requests = []
        self.peak = 0
        self.connections = 0
        self._faults = []

    def queue(self, *replies):
        """A reply is text, a JSON value, a pydantic object, an `Answer`, or a function of the request."""
        self._replies.extend(replies)

    def start(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        """Also raises what a script raised, which would otherwise be lost in the server's thread."""
        self._stopped.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._faults:
            raise self._faults[0]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def refusal(self, request):
        if self.api_key and request.headers.get("authorization") != f"Bearer {self.api_key}":
            return unauthorized()
        return self.quirks.refusal(request)

    def message(self, request, answer, number):
        return _message(answer, self.quirks, number)

    def usage(self, request, written):
        tools = json.dumps(request.body["tools"]) if request.tools else ""
        read = len(request.text + tools) // 4 + 1
        # Such a count would, by chance, add a request that measures the context to those that a test expects.
        while is_typical_limit(read):
            read += 1
        tokens = {"prompt_tokens": read, "completion_tokens": len(written) // 4 + 1}
        return {**tokens, "total_tokens": sum(tokens.values())}

    def _answer(self, request):
        if refusal := self.refusal(request):
            return refusal
        if request.measures_context:
            return Answer("ready")
        if self.quirks.ignores_response_format:
            request = replace(request, body={k: v for k, v in request.body.items() if k != "response_format"})
        with self._lock:
            reply = self._replies.popleft() if self._replies else self.respond
        if reply is None:
            return error(400, "The script has no reply left.", code="script_exhausted")
        try:
            return _as_answer(reply(request) if callable(reply) else reply)
        except Exception as fault:
            self._faults.append(fault)
            return error(400, "The script raised an exception.", code="script_failed")

    @contextlib.contextmanager
    def _counted(self, request):
        with self._lock:
            self.requests.append(request)
            self._active += 1
            self.peak = max(self.peak, self._active)
        try:
            yield
        finally:
            with self._lock:
                self._active -= 1


def _as_answer(reply):
    return reply if isinstance(reply, Answer) else Answer(reply)


def _as_text(content):
    if isinstance(content, BaseModel):
        return content.model_dump_json()
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def _message(answer, quirks, number):
    text = None if answer.content is None else _as_text(answer.content)
    if quirks.fenced_json and text and not isinstance(answer.content, str):
        text = f"Here it is:\n```json\n{text}\n```"
    if quirks.think_tags:
        text = '<think>Perhaps {"draft": []} would do.</think>\n\n' + (text or "")
    message = {"role": "assistant", "content": text}
    if quirks.reasoning_only:
        message.update(content="", reasoning_content=text)
    if answer.tool_calls:
        message["tool_calls"] = [
            {
                "index": 0 if quirks.tool_calls_at_index_0 else index,
                "id": "" if quirks.tool_calls_without_id else f"call_{number}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": _as_text(arguments)},
            }
            for index, (name, arguments) in enumerate(answer.tool_calls)
        ]
    return message


def _deltas(message):
    def pieces(text):
        return [text[start : start + 5] for start in range(0, len(text or ""), 5)]

    yield {"role": "assistant"}
    for name in ("reasoning_content", "content"):
        yield from ({name: piece} for piece in pieces(message.get(name)))
    for tool_call in message.get("tool_calls", []):
        yield {"tool_calls": [{**tool_call, "function": {**tool_call["function"], "arguments": ""}}]}
        for piece in pieces(tool_call["function"]["arguments"]):
            yield {"tool_calls": [{"index": tool_call["index"], "function": {"arguments": piece}}]}


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.script = self.server.script
        with self.script._lock:
            self.script.connections += 1
            self.script._sockets.add(self.connection)
        with contextlib.suppress(OSError):
            super().handle()
        self.script._sockets.discard(self.connection)

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send(200, json.dumps({"object": "list", "data": [{"id": "scripted", "object": "model"}]}))

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(sent) if sent.startswith(b"{") else {}
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body, self.client_address[1])
        # The count ends before the reply leaves, so a client's next call never seems to overlap this one.
        with self.script._counted(request):
            number = len(self.script.requests)
            routes = ("/chat/completions", "/embeddings")
            known = self.path in (self.script.root + route + self.script.query for route in routes)
            answer = self.script._answer(request) if known else error(404)
            self.script._stopped.wait(None if answer.fault == "hang" else self.script.delay + answer.delay)
        if answer.fault in ("hang", "drop"):
            self.close_connection = True
        elif answer.raw is not None:
            self.send(answer.status, answer.raw, answer.headers)
        else:
            self.complete(request, answer, number)

    def complete(self, request, answer, number):
        quirks = self.script.quirks
        message = self.script.message(request, answer, number)
        by_tools = answer.tool_calls and not quirks.tool_calls_finish_stop
        finish = answer.finish or ("tool_calls" if by_tools else "stop")
        written = (message["content"] or "") + "".join(_as_text(pair) for pair in answer.tool_calls)
        usage = {} if quirks.no_usage else {"usage": self.script.usage(request, written)}
        head = {"id": f"chatcmpl-{number}", "created": 0, "model": request.body.get("model")}
        if not request.body.get("stream"):
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            whole = {**head, "object": "chat.completion", "choices": choices, **usage}
            return self.send(200, json.dumps(whole), half=answer.fault == "break")
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in _deltas(message)]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if request.body.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], **usage})
        self.stream([json.dumps({**head, "object": "chat.completion.chunk", **c}) for c in chunks], answer)

    def stream(self, events, answer):
        self.wfile.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        self.close_connection = answer.fault == "break"
        for event in events[: len(events) // 2] if self.close_connection else [*events, "[DONE]"]:
            data = f"data: {event}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            self.script._stopped.wait(answer.pause)
        if not self.close_connection:
            self.wfile.write(b"0\r\n\r\n")

    def send(self, status, text, headers=None, *, half=False):
        body = text.encode()
        fields = {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
        head = (
            f"HTTP/1.1 {status} Scripted\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items()) + "\r\n"
        )
        self.wfile.write(head.encode() + (body[: len(body) // 2] if half else body))
        self.close_connection = self.close_connection or half
