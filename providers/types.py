"""What callers of a chat model see: replies, tool calls, usage, errors and the `Model` protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from providers.error_messages import model_error_message

# One message in OpenAI's chat format.
Message = Mapping[str, Any]
Schema = TypeVar("Schema", bound=BaseModel)


class Task(StrEnum):
    """What a model is wanted for. A task without a model of its own uses the main model."""

    MAIN = "main"
    EXTRACTION = "extraction"
    SEARCH = "search"
    ANSWER = "answer"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    # A JSON schema of the arguments.
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    # JSON as the model wrote it, so perhaps invalid: the caller validates it.
    arguments: str


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    # The model ran out of output tokens; the text, or the last tool call, is incomplete.
    cut_off: bool = False
    usage: Usage = Usage()
    # The provider's own fields, of the message and of each call, which it wants back.
    extra: Mapping[str, Any] = field(default_factory=dict)
    extra_of_calls: tuple[Mapping[str, Any], ...] = ()

    def as_message(self) -> dict[str, Any]:
        """The reply as the assistant's turn in a later request. It can be stored as JSON."""
        message: dict[str, Any] = {**self.extra, "role": "assistant", "content": self.text}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    **(extra or {}),
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call, extra in zip_longest(self.tool_calls, self.extra_of_calls)
            ]
        return message


class ModelError(Exception):
    """A failed call. `str()` is the user-facing message, which contains neither a key nor document text."""

    default_code = "failed"

    def __init__(self, code: str = "", detail: str = "") -> None:
        self.code = code or self.default_code
        self.detail = detail
        super().__init__(self.code, detail)

    def __str__(self) -> str:
        return model_error_message(self.code, self.detail)


class PromptTooLong(ModelError):
    """The prompt does not fit the model's context: send less."""

    default_code = "prompt_too_long"


class ContextLearned(PromptTooLong):
    """The server has just turned out to have a smaller context. A prompt that is built anew may fit."""


class CutOff(ModelError):
    """A structured reply ended before it was complete: ask for less."""

    default_code = "cut_off"


class BadReply(ModelError):
    """The model gave nothing usable, even when shown its mistake."""

    default_code = "bad_reply"


class Unavailable(ModelError):
    """A temporary failure: retry in `retry_after` seconds."""

    default_code = "unavailable"

    def __init__(self, code: str = "", detail: str = "", retry_after: float = 10.0) -> None:
        super().__init__(code, detail)
        self.retry_after = retry_after
        # The server itself named that time, and it is too long to wait for within a call.
        self.long_wait = False


class Refused(ModelError):
    """A permanent failure, such as a wrong key, an unknown model or an exhausted quota."""

    default_code = "refused"


class Model(Protocol):
    """A chat model. `step` names the caller's step in the usage records."""

    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int:
        """As it is configured."""

    @property
    def real_context_tokens(self) -> int:
        """Less than `context_tokens` once the server has been found to shorten prompts."""

    @property
    def is_small(self) -> bool:
        """Too small to be trusted with what the rules can plan or prove."""

    @property
    def fingerprint(self) -> str:
        """Changes with the endpoint or the model. Used in cache keys."""

    def chat(
        self,
        messages: Sequence[Message],
        *,
        step: str,
        tools: Sequence[ToolSpec] = (),
        max_tokens: int | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        """With `on_text` the reply is streamed, and each new piece of its text is passed to it."""

    def structured(
        self, messages: Sequence[Message], schema: type[Schema], *, step: str, max_tokens: int | None = None
    ) -> Schema:
        """A validated reply, or a `ModelError`: never an empty stand-in for a bad reply."""
