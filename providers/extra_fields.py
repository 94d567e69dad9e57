"""The fields that a provider adds to a message or a tool call, and wants back in the next round."""

from typing import Any

# OpenAI's own fields. Any other is the provider's, such as `reasoning_content` or `extra_content`.
STANDARD = frozenset(
    {"role", "content", "name", "refusal", "annotations", "audio", "function_call", "tool_calls"}
    | {"tool_call_id", "id", "index", "type", "function"}
)
# A stream sends these in pieces. It sends any other text, such as a signature, whole.
SENT_IN_PIECES = ("reasoning_content", "reasoning", "text", "summary", "thinking")
# Google's documented value for a call that its model did not make.
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def extra_fields(item: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name not in STANDARD and value is not None}


def extra_names(messages: list[dict[str, Any]]) -> set[str]:
    items = (item for message in messages for item in (message, *message.get("tool_calls", ())))
    return {name for item in items for name in extra_fields(item)}


def merge(fields: dict[str, Any], delta: dict[str, Any]) -> None:
    """Adds the next piece of a stream to `fields`."""
    for name, new in delta.items():
        old = fields.get(name)
        if isinstance(old, str) and isinstance(new, str) and name in SENT_IN_PIECES:
            fields[name] = old + new
        elif isinstance(old, dict) and isinstance(new, dict):
            merge(old, new)
        elif isinstance(old, list) and isinstance(new, list):
            for block in new:
                if old and _continues(old[-1], block):
                    merge(old[-1], block)
                else:
                    old.append(block)
        elif new or old is None:
            fields[name] = new


def _continues(last: Any, block: Any) -> bool:
    if not (isinstance(last, dict) and isinstance(block, dict)) or last.get("signature"):
        return False
    is_text = any(name in last for name in SENT_IN_PIECES)
    return is_text and all(last.get(name) == block.get(name) for name in ("type", "index"))
