"""A reply in OpenAI's shapes: one completion, or server-sent chunks."""

import json
import time
import uuid
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from agents.text_stream import Relay
from api.errors import ApiError
from api.openai.replies import AnswerPoll, ClientReply
from api.openai.request_body import CompletionRequest

# Characters of text in one chunk.
PIECE = 4000


def encoded(data: object) -> bytes:
    # ASCII, because some clients also end a line at Unicode's separators.
    return json.dumps(data, cls=DjangoJSONEncoder, separators=(",", ":")).encode()


class Plain:
    content_type = "application/json"

    def __init__(self, request: CompletionRequest) -> None:
        self._thread_id = request.thread_id
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time())}
        self._head["model"] = request.model

    def _extra(self, reply: ClientReply) -> dict[str, Any]:
        return {**reply.extra, "thread_id": self._thread_id or reply.extra.get("thread_id")}

    def opening(self) -> bytes:
        return b""

    def delta(self, update: AnswerPoll) -> bytes:
        return b""

    def keep_alive(self) -> bytes:
        """A keep-alive: JSON may begin with white space."""
        return b"\n"

    def ending(self, reply: ClientReply) -> bytes:
        message = {"role": "assistant", "content": reply.text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": _reason(reply)}
        body = {**self._head, "object": "chat.completion", "choices": [choice], "usage": _usage(reply)}
        return encoded({**body, "auslese": self._extra(reply), **(reply.error.body if reply.error else {})})

    def failure(self, error: ApiError) -> bytes:
        """An error after the status was sent. A client that reads only the message still shows the cause."""
        extra = {"state": "failed", "error": str(error)}
        return self.ending(ClientReply(str(error), extra=extra, complete=False, error=error))


class Streamed(Plain):
    content_type = "text/event-stream"

    def __init__(self, request: CompletionRequest) -> None:
        super().__init__(request)
        self._head["object"] = "chat.completion.chunk"
        self._with_usage = request.include_usage
        self._relay = Relay()
        self._has_text = False

    def _event(self, choices: list[dict[str, Any]], **more: Any) -> bytes:
        usage = {"usage": None} if self._with_usage else {}
        return b"data: %s\n\n" % encoded({**self._head, "choices": choices, **usage, **more})

    def _chunk(self, delta: dict[str, str], reason: str | None = None, **more: Any) -> bytes:
        return self._event([{"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}], **more)

    def _text(self, text: str) -> bytes:
        self._has_text = self._has_text or bool(text)
        # Some clients limit the length of a line.
        pieces = (text[start : start + PIECE] for start in range(0, len(text), PIECE))
        return b"".join(self._chunk({"content": piece}) for piece in pieces)

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def delta(self, update: AnswerPoll) -> bytes:
        """Progress goes out as reasoning, which chat programs fold away, and only before the text."""
        lines = [] if self._has_text else update.progress
        progress = b"".join(self._chunk({"reasoning_content": f"{line}\n\n"}) for line in lines)
        return progress + self._text(self._relay.delta(update.prose))

    def keep_alive(self) -> bytes:
        return self._chunk({"content": ""})

    def ending(self, reply: ClientReply) -> bytes:
        if reply.error:
            return self.failure(reply.error)
        sent = self._text(self._relay.delta(reply.prose, final=True))
        sent += self._text(f"\n\n{reply.below}" if self._has_text and reply.below else reply.below)
        sent += self._chunk({}, _reason(reply), auslese=self._extra(reply))
        if self._with_usage:
            sent += self._event([], usage=_usage(reply))
        return sent + b"data: [DONE]\n\n"

    def failure(self, error: ApiError) -> bytes:
        return b"data: %s\n\ndata: [DONE]\n\n" % encoded(error.body)


def wire_for(request: CompletionRequest) -> Plain:
    return Streamed(request) if request.stream else Plain(request)


def _reason(reply: ClientReply) -> str:
    """Of OpenAI's reasons, "length" is the one by which programs know an answer that was cut short."""
    return "stop" if reply.complete else "length"


def _usage(reply: ClientReply) -> dict[str, int]:
    read, written = reply.usage.input_tokens, reply.usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
