"""Finds out whether an endpoint answers, calls tools and keeps to a JSON schema."""

from dataclasses import dataclass, replace
from typing import Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel

from jobs.slots import release_connection
from providers.client import Client, RetryPolicy, forget_dialect
from providers.endpoints import require_own
from providers.error_messages import code_of, model_error_message
from providers.models import Endpoint
from providers.structured import prompt
from providers.types import Message, ModelError, ToolSpec, Unavailable
from tenants.audit import audit
from tenants.models import Member, User

RETRY_POLICY = RetryPolicy(attempts=1, replies=2, timeout=60)
TOOL = ToolSpec(
    "look_up_invoice",
    "Look up an invoice by its number.",
    {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
)


class Line(BaseModel):
    article: str
    quantity: int


@dataclass(frozen=True)
class ProbeResult:
    check: Literal["reply", "tools", "structured", "embedding"]
    # None: unknown, or it works only through a fallback.
    works: bool | None
    text: str


def _messages(name: str) -> list[Message]:
    return [{"role": "user", "content": prompt(f"probe_{name}")}]


def probe_endpoint(*, actor: Member | User, endpoint: Endpoint) -> list[ProbeResult]:
    """Sends a few fixed test prompts, and saves the detected capabilities on the endpoint."""
    require_own(actor, endpoint)
    audit(actor, "endpoint.tested", name=endpoint.name)
    try:
        connection = replace(endpoint.connection(), tools=True, json_schema=True)
        forget_dialect(connection)
        client = Client(connection, retry_policy=RETRY_POLICY)
        release_connection()
        if endpoint.kind == Endpoint.Kind.EMBEDDING:
            return [_embedding(client)]
        client.chat(_messages("reply"), step="test", max_tokens=200)
    except ModelError as error:
        return [ProbeResult("reply", False, str(error))]
    findings = [ProbeResult("reply", True, _("The model answers.")), _tools(client), _structured(client)]
    # A failed later round leaves tools on, since many requests need only the first.
    has_no_tools = code_of(findings[1].text) == "no_tools"
    # Skip the update if the endpoint was edited meanwhile.
    Endpoint.objects.filter(pk=endpoint.pk, base_url=endpoint.base_url, model=endpoint.model).update(
        supports_tools=False if has_no_tools else findings[1].works or None,
        supports_json_schema=False if not client.dialect.json_schema else findings[2].works or None,
    )
    return findings


def _embedding(client: Client) -> ProbeResult:
    vectors = client.embeddings([prompt("probe_reply"), prompt("probe_tools")], step="test")
    text = _("The model answers with vectors of %(count)d dimensions.") % {"count": len(vectors[0])}
    return ProbeResult("embedding", True, text)


def _tools(client: Client) -> ProbeResult:
    messages = _messages("tools")
    try:
        reply = client.chat(messages, step="test", tools=[TOOL], max_tokens=500)
    except ModelError as error:
        if error.code in ("no_tools", "refused"):
            # The same request without a tool has just been answered.
            return ProbeResult("tools", False, model_error_message("no_tools", error.detail))
        return ProbeResult("tools", None, str(error))
    if not any(call.name == TOOL.name for call in reply.tool_calls):
        text = _("The server takes tools, but the model did not call one. Agents may work poorly.")
        return ProbeResult("tools", None, text)
    # Some servers take a first call, and refuse the conversation that holds it.
    try:
        for result in (prompt("probe_first_result"), prompt("probe_second_result")):
            if reply.tool_calls:
                answers = [
                    {"role": "tool", "tool_call_id": c.id, "content": result} for c in reply.tool_calls
                ]
                messages = [*messages, reply.as_message(), *answers]
                reply = client.chat(messages, step="test", tools=[TOOL], max_tokens=500)
    except ModelError as error:
        text = _("The model calls a tool, but the round after it fails: %(reason)s") % {"reason": error}
        return ProbeResult("tools", False if error.code in ("no_tools", "refused") else None, text)
    return ProbeResult("tools", True, _("Tool calls work."))


def _structured(client: Client) -> ProbeResult:
    try:
        client.structured(_messages("structured"), Line, step="test", max_tokens=500)
    except ModelError as error:
        return ProbeResult("structured", None if isinstance(error, Unavailable) else False, str(error))
    if client.dialect.json_schema:
        return ProbeResult("structured", True, _("Structured output works."))
    return ProbeResult(
        "structured", None, _("The server has no structured output, but the model writes JSON when asked.")
    )
