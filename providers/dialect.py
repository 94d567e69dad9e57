"""What a server accepts: builds requests in its dialect, and learns that dialect from its refusals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from providers.replies import Json, is_json_object
from providers.structured import json_schema, schema_prompt
from providers.types import Message, ToolSpec


@dataclass(frozen=True)
class Question:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: type[BaseModel] | None = None
    max_tokens: int | None = None
    stream: bool = False
    reasoning_effort: str = ""


@dataclass(frozen=True)
class Dialect:
    """Each flag starts true and is only ever switched off, so learning ends and lessons can be merged."""

    max_tokens: bool = True
    max_completion_tokens: bool = True
    temperature: bool = True
    reasoning_effort: bool = True
    json_schema: bool = True
    json_object: bool = True
    # The model follows a schema that is not spelled out in the prompt.
    sees_schema: bool = True
    stream_options: bool = True
    streams: bool = True
    system_role: bool = True
    repeated_roles: bool = True

    def __and__(self, other: "Dialect") -> "Dialect":
        return Dialect(**{name: flag and getattr(other, name) for name, flag in vars(self).items()})

    def without_limit(self) -> "Dialect":
        return replace(self, max_tokens=False, max_completion_tokens=False)

    def body(self, model: str, question: Question) -> Json:
        body: Json = {"model": model, "messages": self._messages(question)}
        if self.temperature:
            body["temperature"] = 0
        if question.reasoning_effort and self.reasoning_effort:
            body["reasoning_effort"] = question.reasoning_effort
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
        response_format = body.get("response_format", {}).get("type")
        about_format = r"response.?format|json.?schema|json.?object|json mode|structured output|grammar"
        suspects = (
            ("max_tokens", "max_tokens" in body, r"max_(completion_)?tokens"),
            ("max_completion_tokens", "max_completion_tokens" in body, r"max_(completion_)?tokens"),
            ("temperature", "temperature" in body, r"temperature"),
            ("reasoning_effort", "reasoning_effort" in body, r"reasoning.?effort|support thinking"),
            ("stream_options", "stream_options" in body, r"stream_options|include_usage"),
            ("json_schema", response_format == "json_schema", about_format),
            ("json_object", response_format == "json_object", about_format),
            ("streams", "stream" in body, r"\bstream(ing)?\b"),
            ("system_role", self.system_role, r"system\W+(role|message|prompt)|role\W.{0,40}\bsystem"),
            ("repeated_roles", self.repeated_roles, r"must alternate|should alternate"),
        )
        for flag, used, pattern in suspects:
            if used and re.search(pattern, complaint):
                return replace(self, **{flag: False})
        return None

    def _messages(self, question: Question) -> list[Json]:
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
            if message.get("tool_calls"):
                message["tool_calls"] = [_with_valid_arguments(call) for call in message["tool_calls"]]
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
