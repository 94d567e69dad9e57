"""Notices a prompt that a server has shortened without an error, and measures that server's context.

Ollama first leaves out earlier messages, then cuts what is left to its context or to half of it. Only
`prompt_tokens` shows this. A low count has harmless causes too, so it is only a reason to measure.
"""

import json
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from providers.prompt_files import Prompts
from providers.replies import Json

prompt = Prompts(__file__)

# No server's default is smaller.
SMALLEST_CONTEXT = 2048
# A cut prompt's count may be off by the few tokens that the server keeps from its start.
SLACK = 4
WORD = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")


@dataclass(frozen=True)
class PromptSize:
    """Bounds on a request's tokens, whatever the tokenizer."""

    least: int
    most: int
    # Of the instructions and the last message, which a server never leaves out.
    least_kept: int

    @classmethod
    def of(cls, body: Json) -> "PromptSize":
        messages = body["messages"]
        texts = [str(message.get("content") or "") for message in messages]
        tokens = [min(len(WORD.findall(text)), len(text) // 4) for text in texts]
        # Chat templates show only a part of a tool's schema.
        tools = len(json.dumps(body.get("tools", [])))
        kept = sum(
            n for n, m in zip(tokens, messages, strict=True) if m["role"] == "system" or m is messages[-1]
        )
        return cls(sum(tokens) + tools // 8, len("".join(texts).encode(errors="replace")) + tools, kept)


@dataclass(frozen=True)
class Capacity:
    """What measuring has shown about a server."""

    # It takes this many tokens whole, or refuses them.
    safe_up_to: int = SMALLEST_CONTEXT
    # Only for a server that shortens prompts: its context, and the count that it reports after a cut.
    context: int | None = None
    cut_to: int = 0

    def tokens_to_try(self, size: PromptSize, counted: int) -> int | None:
        """The length of a probe prompt to send, if a reply's token count suggests truncation."""
        if self.context or size.most <= SMALLEST_CONTEXT or counted < min(size.least_kept, 500) // 2:
            return None
        suspicious = is_typical_limit(counted) or counted < size.least
        # Beyond twice the count, since the cut may have been to half of the context.
        tokens = max(counted * 9 // 4, size.most // 2)
        return tokens if suspicious and tokens > self.safe_up_to * 1.1 else None

    def is_too_small(self, size: PromptSize) -> bool:
        return self.context is not None and size.least >= self.context

    def was_cut(self, size: PromptSize, counted: int, written: int) -> bool:
        if self.context is None:
            return False
        lost_text = size.most > self.context and (abs(counted - self.cut_to) <= SLACK or counted < size.least)
        # A reply that outgrows the context pushes the prompt's start out of it.
        return lost_text or counted + written > self.context


def is_typical_limit(tokens: int) -> bool:
    return tokens >= 1000 and any((tokens + 1) % step <= SLACK for step in (1000, 1024))


def measure(tokens: int, count: Callable[[str], int | None]) -> Capacity:
    """`count` sends a text and gives the server's count of it, or None if the server refuses it."""
    counted = count(_filler(tokens))
    # Some gateways report the same count for every prompt.
    if counted is None or counted >= tokens or (count(_filler(1)) or 0) >= counted:
        return Capacity(safe_up_to=tokens)
    longer = count(_filler(counted * 3 // 2)) or 0
    halves = longer > counted + SLACK
    # A count that grows with the text but stays below it comes from an estimate, not from a cut.
    again = (count(_filler(counted * 3)) or 0) if halves else longer
    if abs(again - counted) > SLACK:
        return Capacity(safe_up_to=tokens)
    return Capacity(context=2 * (counted - 2) if halves else counted, cut_to=counted)


def _filler(tokens: int) -> str:
    """Each word is one token. The random start keeps a server's cache from lowering the count."""
    return prompt("probe_size", start=secrets.token_hex(4), filler=" and" * tokens)
