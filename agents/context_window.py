"""Fits a conversation to a model's context. Plain functions over messages in OpenAI's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Message = dict[str, Any]

# A low estimate, since numbers, JSON and German compounds take more tokens than prose.
CHARACTERS_PER_TOKEN = 3
# What roles, ids and a chat template add to each message.
FRAME = 24
CUT = "\n[… cut here to fit the context. Ask for a smaller part if the rest matters.]"
SHORTEST = 200


@dataclass(frozen=True)
class Fitted:
    messages: list[Message]
    # How many earlier messages were left out, and how many were cut short.
    dropped: int = 0
    shortened: int = 0


def size_of(messages: Sequence[Message]) -> int:
    calls = [call["function"] for message in messages for call in message.get("tool_calls", ())]
    in_calls = sum(FRAME + len(call["name"]) + len(call["arguments"]) for call in calls)
    # A provider's reasoning goes back to it with its calls.
    texts = (m.get(name) or "" for m in messages for name in ("content", "reasoning_content", "reasoning"))
    return in_calls + FRAME * len(messages) + sum(map(len, texts))


def room_for(context_tokens: int, reply_tokens: int | None = None) -> int:
    """The characters that a prompt may have, leaving room for the reply."""
    reserve = min(reply_tokens, context_tokens // 2) if reply_tokens else min(4096, context_tokens // 4)
    return (context_tokens - reserve) * CHARACTERS_PER_TOKEN


def fit(messages: Sequence[Message], *, characters: int, whole_request: bool = False) -> Fitted:
    """Leaves out the oldest turns, then shortens tool results, and the request only as a last resort.

    Instructions stay whole, and no call loses its result. With `whole_request` the result may not fit.
    """
    if size_of(messages) <= characters:
        return Fitted(list(messages))
    first = next((at for at, message in enumerate(messages) if message["role"] != "system"), len(messages))
    start = max(first, _request_at(messages))
    system, earlier, current = list(messages[:first]), list(messages[first:start]), list(messages[start:])
    room = characters - size_of(system)
    without_results = size_of([{**m, "content": ""} if m["role"] == "tool" else m for m in current])
    # Long results must not push out the turn that a follow-up question refers to.
    for_earlier = max(room - size_of(current), (room - without_results) // 4)
    while earlier and (size_of(earlier) > for_earlier or earlier[0]["role"] != "user"):
        earlier.pop(0)
    room -= size_of(earlier)
    cut = _shortened(current, room, roles=("tool",))
    if size_of(cut) > room and not whole_request:
        cut = _shortened(cut, room, roles=("user", "assistant"))
    shortened = sum(before != after for before, after in zip(current, cut, strict=True))
    return Fitted([*system, *earlier, *cut], start - first - len(earlier), shortened)


def _request_at(messages: Sequence[Message]) -> int:
    """The last thing that the user said before any tool was called."""
    end = next((at for at, message in enumerate(messages) if message.get("tool_calls")), len(messages))
    return max((at for at in range(end) if messages[at]["role"] == "user"), default=0)


def _shortened(messages: list[Message], room: int, *, roles: tuple[str, ...]) -> list[Message]:
    """Truncates results to the longest common length that fits; the last round gets four times that."""
    last_round = max((at for at, message in enumerate(messages) if message.get("tool_calls")), default=0)

    def cut_to(length: int) -> list[Message]:
        return [
            _cut(message, max(SHORTEST, length if at > last_round else length // 4))
            if message["role"] in roles
            else message
            for at, message in enumerate(messages)
        ]

    low, high = 0, 4 * max(room, 0)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if size_of(cut_to(middle)) <= room else (low, middle - 1)
    return cut_to(low)


def _cut(message: Message, length: int) -> Message:
    content = message.get("content") or ""
    return message if len(content) <= length else {**message, "content": content[: length - len(CUT)] + CUT}


def without_calls(messages: Sequence[Message]) -> list[Message]:
    """Calls and results as plain text: many servers refuse them in a request that offers no tools."""
    called: dict[str, str] = {}
    plain: list[Message] = []
    for message in messages:
        for call in message.get("tool_calls", ()):
            called[call["id"]] = f"{call['function']['name']}({call['function']['arguments']})"
        if message["role"] == "tool":
            heading = f"Result of {called.get(message['tool_call_id'], 'a tool')}, as data:"
            plain.append({"role": "user", "content": f"{heading}\n{message['content']}"})
        elif not message.get("tool_calls"):
            plain.append(message)
    return plain
