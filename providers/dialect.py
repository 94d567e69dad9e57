"""Builds requests with only the parameters that a server accepts (its dialect), learned from its errors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from providers.extra_fields import NO_SIGNATURE, extra_names
from providers.replies import Json, is_json_object
from providers.structured import json_schema, schema_prompt
from providers.types import Message, ToolSpec


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: type[BaseModel] | None = None
    max_tokens: int | None = None
    stream: bool = False
    reasoning_effort: str = ""


@dataclass(frozen=True)
class Dialect:
    """Flags only turn off and sets only grow, so learning terminates and two dialects can be merged."""

    max_tokens: bool = True
    max_completion_tokens: bool = True
    temperature: bool = True
    # Reasoning models can loop at temperature 0, so it is sent only after a reply without reasoning.
    may_think: bool = True
    json_schema: bool = True
    json_object: bool = True
    # The model follows a schema that is not spelled out in the prompt.
    sees_schema: bool = True
    stream_options: bool = True
    streams: bool = True
    system_role: bool = True
    repeated_roles: bool = True
    # The server accepts assistant turns from another model, which lack a signature or reasoning.
    unsigned_calls: bool = True
    turns_without_reasoning: bool = True
    # Each a reasoning effort ("" for none sent), and whether the request had tools.
    refused_efforts: frozenset[tuple[str, bool]] = frozenset()
    refused_fields: frozenset[str] = frozenset()

    def __and__(self, other: "Dialect") -> "Dialect":
        merged: dict[str, Any] = {
            name: own and getattr(other, name) if isinstance(own, bool) else own | getattr(other, name)
            for name, own in vars(self).items()
        }
        return Dialect(**merged)

    def without_limit(self) -> "Dialect":
        return replace(self, max_tokens=False, max_completion_tokens=False)

    def body(self, model: str, question: ChatRequest) -> Json:
        body: Json = {"model": model, "messages": self._messages(question)}
        if self.temperature and not self.may_think:
            body["temperature"] = 0
        if effort := self._effort(question):
            body["reasoning_effort"] = effort
        # The older name first: servers that do not know the newer one tend to ignore it silently.
        if question.max_tokens and (self.max_tokens or self.max_completion_tokens):
            body["max_tokens" if self.max_tokens else "max_completion_tokens"] = question.max_tokens
        if question.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in question.tools]
        if question.schema and self.json_schema:
            name = re.sub(r"[^A-Za-z0-9_-]", "_", question.schema.__name__)[:64]
            described = {"name": name, "schema": json_schema(question.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif question.schema and self.json_object:
            body["response_format"] = {"type": "json_object"}
        if question.stream and self.streams:
            body["stream"] = True
            if self.stream_options:
                body["stream_options"] = {"include_usage": True}
        return body

    def adapted(self, body: Json, complaint: str) -> "Dialect | None":
        """The dialect to try after the server complained about `body`, if the complaint suggests one."""
        effort = (body.get("reasoning_effort", ""), "tools" in body)
        about_effort = re.search(r"reasoning.?effort|support thinking", complaint)
        if about_effort and any(effort) and effort not in self.refused_efforts:
            return replace(self, refused_efforts=self.refused_efforts | {effort})
        wants_reasoning = r"reasoning_content.{0,60}(passed back|missing)|missing.{0,20}reasoning_content"
        response_format = body.get("response_format", {}).get("type")
        about_format = r"response.?format|json.?schema|json.?object|json mode|structured output|grammar"
        suspects = (
            ("max_tokens", "max_tokens" in body, r"max_(completion_)?tokens"),
            ("max_completion_tokens", "max_completion_tokens" in body, r"max_(completion_)?tokens"),
            ("temperature", "temperature" in body, r"temperature"),
            ("unsigned_calls", self.unsigned_calls, r"missing.{0,20}thought.?signature"),
            ("turns_without_reasoning", self.turns_without_reasoning, wants_reasoning),
            ("stream_options", "stream_options" in body, r"stream_options|include_usage"),
            ("json_schema", response_format == "json_schema", about_format),
            ("json_object", response_format == "json_object", about_format),
            ("streams", "stream" in body, r"\bstream(ing)?\b"),
            ("system_role", self.system_role, r"system\W+(role|message|prompt)|role\W.{0,40}\bsystem"),
            ("repeated_roles", self.repeated_roles, r"must alternate|should alternate"),
        )
        for flag, used, pattern in suspects:
            if used and re.search(pattern, complaint):
                change: dict[str, Any] = {flag: False}
                return replace(self, **change)
        named = {
            name for name in extra_names(body["messages"]) if re.search(rf"\b{re.escape(name)}\b", complaint)
        }
        if named - self.refused_fields and not (about_effort or re.search(wants_reasoning, complaint)):
            return replace(self, refused_fields=self.refused_fields | named)
        return None

    def _effort(self, question: ChatRequest) -> str:
        """Some models reason by default, and take tools only if that is switched off."""
        with_tools = bool(question.tools)
        efforts = (question.reasoning_effort, "", "none" if with_tools else "")
        return next((one for one in efforts if (one, with_tools) not in self.refused_efforts), efforts[-1])

    def _assistant_turn(self, message: Json) -> Json:
        if not self.turns_without_reasoning:
            message.setdefault("reasoning_content", "")
        if calls := [_with_valid_arguments(call) for call in message.get("tool_calls") or ()]:
            # Of parallel calls only the first is signed.
            if not self.unsigned_calls:
                calls[0] = {"extra_content": NO_SIGNATURE, **calls[0]}
            message["tool_calls"] = [self._without_refused(call) for call in calls]
        return self._without_refused(message)

    def _without_refused(self, item: Json) -> Json:
        return {name: value for name, value in item.items() if name not in self.refused_fields}

    def _messages(self, question: ChatRequest) -> list[Json]:
        rest = [dict(message) for message in question.messages]
        instructions = []
        while rest and rest[0]["role"] == "system":
            instructions.append(rest.pop(0)["content"])
        if question.schema and not (self.json_schema and self.sees_schema):
            instructions.append(schema_prompt(question.schema))
        messages: list[Json] = []
        if instructions:
            messages.append(
                {"role": "system" if self.system_role else "user", "content": _joined(instructions)}
            )
        for message in rest:
            # Many chat templates take a system message only first, and some drop a later one silently.
            if message["role"] == "system":
                message["role"] = "user"
            if message["role"] == "assistant":
                message = self._assistant_turn(message)
            repeated = messages and messages[-1]["role"] == message["role"] == "user"
            if repeated and not (self.repeated_roles and self.system_role):
                messages[-1]["content"] = _joined([messages[-1]["content"], message["content"]])
            else:
                messages.append(message)
        return messages


def _joined(contents: list[Any]) -> Any:
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    as_parts = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents)
    return [part for parts in as_parts for part in parts]


def _with_valid_arguments(call: Json) -> Json:
    """Servers parse earlier calls for their chat template, and fail on one that the model got wrong."""
    if is_json_object(call["function"]["arguments"]):
        return call
    return {**call, "function": {**call["function"], "arguments": "{}"}}
