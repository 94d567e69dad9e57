"""The one client that calls models: retries, a server's dialect, structured replies and usage."""

import json
import logging
import random
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from providers.connection import DEFAULT_CONTEXT_TOKENS, Connection, timeout_seconds
from providers.dialect import ChatRequest, Dialect
from providers.embeddings.replies import EmbeddingReply
from providers.rejections import Rejection
from providers.replies import Completion, Json, is_json_object
from providers.structured import Unusable, correction_prompt, parse, schema_prompt
from providers.truncation import Capacity, PromptSize, measure
from providers.types import (
    BadReply,
    ContextLearned,
    CutOff,
    Message,
    ModelError,
    PromptTooLong,
    Refused,
    Reply,
    Schema,
    ToolSpec,
    Unavailable,
    Usage,
)
from tenants import counters

logger = logging.getLogger(__name__)

CHARACTERS_PER_TOKEN = 4
# Enough of a bad reply for the model to see its mistake, without filling the context.
QUOTED_CHARACTERS = 2000

_dialects: dict[Connection, Dialect] = {}
_capacities: dict[Connection, Capacity] = {}
_learning = threading.Lock()


@dataclass(frozen=True)
class RetryPolicy:
    # How often to retry a failing server, and how often to ask again after an unusable reply.
    attempts: int = 4
    replies: int = 3
    first_wait: float = 0.5
    # A longer wait is left to the job queue, where it occupies no worker.
    longest_wait: float = 5.0
    # None: AUSLESE_MODEL_TIMEOUT.
    timeout: float | None = None


@dataclass(frozen=True)
class Call:
    """One completed request, for the usage records. It holds no content."""

    model: str
    step: str
    usage: Usage
    seconds: float
    # The server gave no token counts.
    estimated: bool


class Client:
    """A `Model` over HTTP, safe to share between threads. `slot` is held only during each request."""

    def __init__(
        self,
        connection: Connection,
        *,
        slot: Callable[[], AbstractContextManager[object]] = nullcontext,
        record: Callable[[Call], None] | None = None,
        retry_policy: RetryPolicy | None = None,
        reasoning_effort: str = "",
    ) -> None:
        self.connection = connection
        self.name = connection.model
        self.context_tokens = connection.context_tokens
        self.fingerprint = connection.fingerprint
        self.is_small = connection.small
        self.usage = Usage()
        self._slot = slot
        self._record = record
        self._retry_policy = retry_policy or RetryPolicy()
        self._reasoning_effort = reasoning_effort
        self._counting = threading.Lock()

    @property
    def dialect(self) -> Dialect:
        """What this process has learned about the endpoint."""
        return _dialects.get(self.connection) or Dialect(json_schema=self.connection.json_schema)

    @property
    def real_context_tokens(self) -> int:
        return min(self.context_tokens, self._capacity.context or self.context_tokens)

    @property
    def _capacity(self) -> Capacity:
        return _capacities.get(self.connection) or Capacity()

    def chat(
        self,
        messages: Sequence[Message],
        *,
        step: str,
        tools: Sequence[ToolSpec] = (),
        max_tokens: int | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        if tools and not self.connection.tools:
            raise Refused("no_tools")
        question = ChatRequest(messages, tools=tools, max_tokens=max_tokens, stream=on_text is not None)
        spent: list[Usage] = []
        for _ in range(self._retry_policy.replies):
            completion = self._complete(question, step, spent, on_text)
            text, tool_calls = completion.text, completion.tool_calls(turn=len(messages))
            if not (text or tool_calls or completion.cut_off):
                # The model finished normally, so the text in the reasoning field is its answer.
                text = completion.reasoning
            if text or tool_calls or completion.cut_off:
                if on_text and text and not completion.shown:
                    on_text(text)
                usage = sum(spent, Usage())
                return Reply(
                    text, tool_calls, completion.cut_off, usage, completion.extra, completion.extra_of_calls
                )
        raise BadReply("empty_reply")

    def structured(
        self, messages: Sequence[Message], schema: type[Schema], *, step: str, max_tokens: int | None = None
    ) -> Schema:
        question = ChatRequest(messages, schema=schema, max_tokens=max_tokens)
        unfinished = 0
        for attempt in range(self._retry_policy.replies):
            completion = self._complete(question, step, [])
            # Some models pad a complete object with whitespace up to the token limit; that reply is usable.
            if completion.cut_off and not is_json_object(completion.text):
                raise CutOff()
            text = completion.text or completion.reasoning
            try:
                result = parse(text, schema, must_end_text=not completion.text)
            except Unusable as unusable:
                unfinished += unusable.unfinished
                question = replace(question, messages=[*messages, *self._correction(text, unusable, schema)])
                continue
            if attempt and not unfinished:
                # Some servers accept a schema and never show it to the model.
                self._learn(Dialect(sees_schema=False))
            return result
        # Some servers report a reply that they cut as finished.
        raise CutOff() if unfinished == self._retry_policy.replies else BadReply()

    def embeddings(self, texts: Sequence[str], *, step: str) -> list[list[float]]:
        """One vector for each text, from one request."""
        from providers.transport import exchange

        body = {"model": self.name, "input": list(texts)}
        failures = 0
        while True:
            reply = EmbeddingReply(len(texts))
            with self._slot():
                started = time.monotonic()
                failure = exchange(
                    self.connection, body, reply, self._retry_policy.timeout or timeout_seconds()
                )
                seconds = time.monotonic() - started
            if failure is None:
                break
            failures += 1
            time.sleep(self._wait_or_raise(failure, failures, repeatable=True))
        tokens = reply.input_tokens or -(-sum(map(len, texts)) // CHARACTERS_PER_TOKEN)
        self._spend(Call(self.name, step, Usage(1, tokens), seconds, estimated=reply.input_tokens is None))
        return reply.vectors

    def _correction(self, text: str, unusable: Unusable, schema: type[Schema]) -> list[Message]:
        request = correction_prompt(unusable.problem)
        if self.dialect.json_schema and self.dialect.sees_schema:
            request += "\n\n" + schema_prompt(schema)
        quoted = text if 0 < len(text) <= QUOTED_CHARACTERS else text[:QUOTED_CHARACTERS] + " […]"
        return [{"role": "assistant", "content": quoted}, {"role": "user", "content": request}]

    def _complete(
        self,
        question: ChatRequest,
        step: str,
        spent: list[Usage],
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        """Gets one completion. Raises if the server silently truncated the prompt."""
        size = PromptSize.of(self.dialect.body(self.name, question))
        if self._capacity.is_too_small(size):
            raise PromptTooLong("prompt_cut", str(self._capacity.context))
        known = self._capacity.context
        completion = self._request(question, step, spent, on_text)
        if counted := completion.input_tokens:
            if tokens := self._capacity.tokens_to_try(size, counted):
                measured = measure(tokens, lambda text: self._tokens_in(text, spent))
                with _learning:
                    if not self._capacity.context:
                        _capacities[self.connection] = measured
            if self._capacity.was_cut(size, counted, completion.output_tokens or 0):
                raise (PromptTooLong if known else ContextLearned)("prompt_cut", str(self._capacity.context))
        return completion

    def _tokens_in(self, text: str, spent: list[Usage]) -> int | None:
        question = ChatRequest([{"role": "user", "content": text}], max_tokens=16)
        try:
            return self._request(question, "measure_context", spent, needs_answer=False).input_tokens
        except (PromptTooLong, Refused) as error:
            if error.code not in ("prompt_too_long", "refused", "filtered"):
                raise
            return None

    def _request(
        self,
        question: ChatRequest,
        step: str,
        spent: list[Usage],
        on_text: Callable[[str], None] | None = None,
        *,
        needs_answer: bool = True,
    ) -> Completion:
        # Importing `openai` takes seconds, which a process that calls no model should not pay.
        from providers.transport import exchange

        timeout = self._retry_policy.timeout or timeout_seconds()
        question = replace(question, reasoning_effort=self._reasoning_effort)
        tried, failures = Dialect(), 0
        while True:
            completion = Completion(on_text)
            with self._slot():
                # Read the dialect after getting the slot, so queued calls use what earlier ones learned.
                dialect = self.dialect & tried
                body = dialect.body(self.name, question)
                started = time.monotonic()
                failure = exchange(self.connection, body, completion, timeout)
                seconds = time.monotonic() - started
            limited = "max_tokens" in body or "max_completion_tokens" in body
            if failure is None:
                spent.append(self._count(step, body, completion, seconds))
                # Save the adapted dialect only on success, so one stray error cannot disable a feature.
                self._learn(dialect)
                if completion.from_thinking_model:
                    self._learn(Dialect(temperature=False))
                elif body.get("reasoning_effort") != "none":
                    self._learn(Dialect(may_think=False))
                if completion.refused:
                    raise Refused("filtered")
                thought_too_long = completion.cut_off and completion.reasoned and not completion.shown
                if not (needs_answer and limited and thought_too_long):
                    return completion
                # Callers size the limit for the answer, and this model spends it on thinking.
                tried = dialect.without_limit()
            elif isinstance(failure, Rejection) and limited and failure.includes_max_tokens:
                question = replace(question, max_tokens=None)
            elif not completion.shown and (adapted := _adapted(dialect, body, failure)):
                tried = adapted
            else:
                failures += 1
                time.sleep(self._wait_or_raise(failure, failures, repeatable=not completion.shown))

    def _wait_or_raise(self, failure: Rejection | ModelError, failures: int, *, repeatable: bool) -> float:
        error = failure.error() if isinstance(failure, Rejection) else failure
        logger.info("A call to a model failed: %s", error.code)
        counters.count("model_failures", reason=error.code)
        if not isinstance(error, Unavailable):
            raise error
        wait = failure.retry_after if isinstance(failure, Rejection) else None
        if wait is None:
            wait = self._retry_policy.first_wait * 2 ** (failures - 1) * random.uniform(0.75, 1.25)
        else:
            error.retry_after = max(wait, 1.0)
            error.long_wait = wait > self._retry_policy.longest_wait
        too_slow = error.code == "timeout" or wait > self._retry_policy.longest_wait
        if too_slow or not repeatable or failures >= self._retry_policy.attempts:
            raise error
        return wait

    def _count(self, step: str, body: Json, completion: Completion, seconds: float) -> Usage:
        usage = Usage(
            calls=1,
            input_tokens=completion.input_tokens
            or len(json.dumps(body, ensure_ascii=False)) // CHARACTERS_PER_TOKEN,
            output_tokens=completion.output_tokens or -(-completion.characters // CHARACTERS_PER_TOKEN),
        )
        self._spend(Call(self.name, step, usage, seconds, estimated=completion.input_tokens is None))
        return usage

    def _spend(self, call: Call) -> None:
        with self._counting:
            self.usage += call.usage
        if self._record:
            self._record(call)

    def _learn(self, dialect: Dialect) -> None:
        with _learning:
            if (merged := self.dialect & dialect) != self.dialect:
                _dialects[self.connection] = merged


def _adapted(dialect: Dialect, body: Json, failure: Rejection | ModelError) -> Dialect | None:
    if isinstance(failure, Rejection) and failure.may_be_dialect:
        return dialect.adapted(body, failure.complaint)
    return None


def connect(
    base_url: str,
    model: str = "scripted",
    *,
    api_key: str = "",
    context_tokens: int = DEFAULT_CONTEXT_TOKENS,
    retry_policy: RetryPolicy | None = None,
) -> Client:
    """A model without a database, for benchmarks and tests. Runs use `providers.choice.model_for`."""
    return Client(Connection(base_url, model, api_key, context_tokens), retry_policy=retry_policy)


def forget_dialects() -> None:
    """Clears this process's cache of dialects, for example after a server upgrade."""
    _dialects.clear()
    _capacities.clear()


def forget_dialect(connection: Connection) -> None:
    _dialects.pop(connection, None)
    _capacities.pop(connection, None)
