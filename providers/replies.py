"""Reads a server's completion, whole or streamed, into one shape despite the differences between servers."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from providers.extra_fields import extra_fields, merge
from providers.types import ToolCall
from tenants.storable import storable, storable_json

Json = dict[str, Any]
OPEN, CLOSE = "<think>", "</think>"


@dataclass
class Completion:
    """Collects a whole message, or the deltas of a stream. A wrong shape raises TypeError or the like."""

    on_text: Callable[[str], None] | None = None
    finish: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int = 0
    refused: bool = False
    content: str = ""
    # How many characters of the answer `on_text` has been given.
    shown: int = 0
    _reasoning: str = ""
    _extra: Json = field(default_factory=dict)
    _calls: list[Json] = field(default_factory=list)

    def add(self, chunk: Json) -> None:
        if usage := chunk.get("usage"):
            self.input_tokens = _count(usage.get("prompt_tokens"))
            self.output_tokens = _count(usage.get("completion_tokens"))
            details = usage.get("completion_tokens_details") or {}
            self.reasoning_tokens = _count(details.get("reasoning_tokens")) or 0
            # Gemini bills its thinking as output, and shows it only in the total.
            total, written = _count(usage.get("total_tokens")) or 0, self.output_tokens or 0
            if self.input_tokens and (hidden := total - self.input_tokens - written) > 0:
                self.output_tokens, self.reasoning_tokens = written + hidden, hidden
        for choice in (chunk.get("choices") or [])[:1]:
            whole = not choice.get("delta") and not self.content and bool(choice.get("message"))
            message = choice["message"] if whole else choice.get("delta") or {}
            self.finish = choice.get("finish_reason") or self.finish
            self.refused = self.refused or bool(message.get("refusal")) or self.finish == "content_filter"
            self._reasoning += message.get("reasoning_content") or message.get("reasoning") or ""
            self.content += _text(message.get("content"))
            merge(self._extra, extra_fields(message))
            for piece in message.get("tool_calls") or []:
                self._add_call(piece, whole=whole)

    def show(self) -> None:
        """Streams the new part of the answer, holding back text that may still turn out to be reasoning."""
        text = self.content.lstrip()
        if self.on_text is None or OPEN.startswith(text):
            return
        if text.startswith(OPEN):
            text = text.partition(CLOSE)[2].lstrip()
        if len(text) > self.shown:
            piece, self.shown = text[self.shown :], len(text)
            self.on_text(storable(piece))

    @property
    def cut_off(self) -> bool:
        return self.finish in ("length", "max_tokens", "model_length")

    @property
    def text(self) -> str:
        return storable(split_thought(self.content)[1])

    @property
    def reasoning(self) -> str:
        """What the server sent in a field of its own. Some put the whole answer there."""
        return storable(self._reasoning.strip())

    @property
    def reasoned(self) -> bool:
        return bool(self.reasoning_tokens or self.reasoning or split_thought(self.content)[0])

    @property
    def from_thinking_model(self) -> bool:
        """True also if the reply has a reasoning signature but no reasoning text."""
        signed = any("extra_content" in extra for extra in (self._extra, *(c["extra"] for c in self._calls)))
        return self.reasoned or signed

    @property
    def extra(self) -> Json:
        return dict(storable_json(self._extra))

    @property
    def extra_of_calls(self) -> tuple[Json, ...]:
        return tuple(storable_json(call["extra"]) for call in self._calls)

    @property
    def characters(self) -> int:
        return len(self.content) + len(self._reasoning) + sum(len(call["arguments"]) for call in self._calls)

    def tool_calls(self, turn: int) -> tuple[ToolCall, ...]:
        """`turn` makes generated call ids unique across the conversation."""
        found: dict[str, ToolCall] = {}
        for position, call in enumerate(self._calls):
            call_id = storable(call["id"])
            if not call_id or call_id in found:
                # Nine letters and digits: the strictest form that a server demands.
                call_id = hashlib.sha256(f"{turn}:{position}".encode()).hexdigest()[:9]
            found[call_id] = ToolCall(
                call_id, storable(call["name"]), storable(call["arguments"].strip()) or "{}"
            )
        return tuple(found.values())

    def _add_call(self, piece: Json, *, whole: bool) -> None:
        function = piece.get("function") or {}
        call_id, name, index = str(piece.get("id") or ""), str(function.get("name") or ""), piece.get("index")
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        call = next((call for call in reversed(self._calls) if index in (None, call["index"])), None)
        # The index cannot be trusted: a new id, or a name after complete arguments, starts another call.
        if (
            whole
            or call is None
            or (name and call_id and call["id"] and call_id != call["id"])
            or (name and call["name"] and (name != call["name"] or is_json_object(call["arguments"])))
        ):
            call = {"index": index, "id": "", "name": "", "arguments": "", "extra": {}}
            self._calls.append(call)
        merge(call["extra"], extra_fields(piece))
        call.update(
            id=call["id"] or call_id, name=call["name"] or name, arguments=call["arguments"] + arguments
        )


def split_thought(content: str) -> tuple[str, str]:
    """The reasoning in tags, and the answer. Some chat templates open the tag themselves."""
    text = content.strip()
    opened_by_template = CLOSE in text and OPEN not in text and not text.startswith(("{", "```"))
    if text.startswith(OPEN) or opened_by_template:
        thought, _, answer = text.removeprefix(OPEN).partition(CLOSE)
        return thought.strip(), answer.strip()
    return "", text


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 < value < 2**31 else None
