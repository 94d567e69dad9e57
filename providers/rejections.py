"""Decides what a server's error means. Its text may quote the key or the prompt, so it is never passed on."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from providers.error_messages import parameter_label
from providers.types import ModelError, PromptTooLong, Refused, Unavailable

LONGEST_RETRY_AFTER = 3600.0
TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|maximum context|max_model_len|maximum model length"
    r"|(prompt|input|request) (is |was )?too (long|large)|too many (input )?tokens|reduce the length"
    r"|exceeds the maximum number of tokens|tokens`? must be <=|string_above_max_length"
    r"|maximum input length|max_tokens_per_request|tokens per request"
)
NO_TOOLS = re.compile(
    r"not support (tool|function)|support tool use|tools param|tool.choice|tools (is|are) not"
)
NO_CREDIT = re.compile(r"insufficient.(quota|credit|balance)|credit balance|budget.exceeded")
BAD_KEY = re.compile(r"api.key.(not valid|invalid)|(invalid|incorrect).api.key")
FILTERED = re.compile(r"content.(filter|policy|management)")
# Only these names are passed on. The second group are also ordinary words, so they count only as `param`.
PARAMETERS = (
    "reasoning_effort|reasoning_content|thought_signature|extra_content|max_completion_tokens|max_tokens"
    "|temperature|response_format|stream_options|tool_calls|tool_call_id|api-version"
)
NAMED_AS_PARAM = re.compile(rf'"param": "({PARAMETERS}|model|messages|tools|stream|input)\b')
NAMED_IN_TEXT = re.compile(rf"\b({PARAMETERS}|tools)\b")


@dataclass(frozen=True)
class Rejection:
    status: int
    # In lower case.
    complaint: str = field(repr=False)
    retry_after: float | None = None

    @property
    def too_long(self) -> bool:
        # As 429, "request too large" means more than a whole minute's allowance: waiting will not help.
        if self.status == 429:
            return "request too large" in self.complaint
        return self.status == 413 or bool(TOO_LONG.search(self.complaint))

    @property
    def includes_max_tokens(self) -> bool:
        """Whether prompt plus `max_tokens` exceed the context, although the prompt alone may fit."""
        pattern = r"(in|for) the completion|max_(completion_|new_)?tokens|output tokens"
        return self.too_long and bool(re.search(pattern, self.complaint))

    @property
    def may_be_dialect(self) -> bool:
        # Local servers answer 500 when their chat template or grammar rejects a request.
        return self.status in (400, 422, 500, 501) and not self.too_long

    def error(self) -> ModelError:
        status, detail = self.status, f"HTTP {self.status}"
        if 300 <= status < 400:
            return Refused("redirect", detail)
        if status == 402 or NO_CREDIT.search(self.complaint):
            return Refused("quota", detail)
        if status in (401, 403) or BAD_KEY.search(self.complaint):
            return Refused("bad_key", detail)
        if self.too_long:
            return PromptTooLong(detail=detail)
        if NO_TOOLS.search(self.complaint):
            return Refused("no_tools", detail)
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return Unavailable("rate_limited" if status == 429 else "unavailable", detail)
        if named := NAMED_AS_PARAM.search(self.complaint) or NAMED_IN_TEXT.search(self.complaint):
            detail += f", {parameter_label(named[1])}"
        if status in (404, 405):
            return Refused("not_found", detail)
        return Refused("filtered" if FILTERED.search(self.complaint) else "refused", detail)


def read_rejection(status: int, text: str, headers: Mapping[str, str]) -> Rejection:
    try:
        # Validation errors echo the request under "input"; do not match error keywords against that.
        text = json.dumps(
            json.loads(text, object_hook=lambda item: {k: v for k, v in item.items() if k != "input"})
        )
    except (ValueError, RecursionError):
        text = text.strip()
    return Rejection(status, text[:4000].lower(), retry_after(headers))


def retry_after(headers: Mapping[str, str], *, most: float = LONGEST_RETRY_AFTER) -> float | None:
    """Seconds from `Retry-After`, given as a number or as a date, or from `Retry-After-Ms`."""
    value = headers.get("retry-after", "")
    readings = (
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(value),
        lambda: parsedate_to_datetime(value).timestamp() - time.time(),
    )
    for read in readings:
        try:
            seconds = read()
        except (ValueError, OverflowError):
            continue
        if math.isfinite(seconds):
            return min(max(seconds, 0.0), most)
    return None
