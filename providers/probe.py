"""Finds out whether an endpoint answers, calls tools and keeps to a JSON schema."""

from dataclasses import dataclass, replace
from typing import Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel

from jobs.slots import release_connection
from providers.client import Client, Patience, forget_dialect
from providers.endpoints import require_own
from providers.error_messages import code_of, word_error
from providers.models import Endpoint
from providers.structured import prompt
from providers.types import Message, ModelError, ToolSpec, Unavailable
from tenants.audit import audit
from tenants.models import Member, User

PATIENCE = Patience(attempts=1, replies=2, timeout=60)
TOOL = ToolSpec(
    "look_up_invoice",
    "Look up an invoice by its number.",
    {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
)


class Line(BaseModel):
    article: str
    quantity: int


@dataclass(frozen=True)
class Finding:
    check: Literal["reply", "tools", "structured", "embedding"]
    # None: it could not be found out, or it works only by a detour.
    works: bool | None
    text: str


def _messages(name: str) -> list[Message]:
    return [{"role": "user", "content": prompt(f"probe_{name}")}]


def probe_endpoint(*, actor: Member | User, endpoint: Endpoint) -> list[Finding]:
    """Sends a few fixed sentences, and keeps with the endpoint what its server can do."""
    require_own(actor, endpoint)
    audit(actor, "endpoint.tested", name=endpoint.name)
    try:
        connection = replace(endpoint.connection(), tools=True, json_schema=True)
        forget_dialect(connection)
        client = Client(connection, patience=PATIENCE)
        release_connection()
        if endpoint.kind == Endpoint.Kind.EMBEDDING:
            return [_embedding(client)]
        client.chat(_messages("reply"), step="test", max_tokens=200)
    except ModelError as error:
        return [Finding("reply", False, str(error))]
    findings = [Finding("reply", True, _("The model answers.")), _tools(client), _structured(client)]
    # A failed later round leaves tools on, since many requests need only the first.
    has_no_tools = code_of(findings[1].text) == "no_tools"
    # Not if somebody has changed the endpoint meanwhile.
    Endpoint.objects.filter(pk=endpoint.pk, base_url=endpoint.base_url, model=endpoint.model).update(
        supports_tools=False if has_no_tools else findings[1].works or None,
        supports_json_schema=False if not client.dialect.json_schema else findings[2].works or None,
    )
    return findings


def _embedding(client: Client) -> Finding:
    vectors = client.embeddings([prompt("probe_reply"), prompt("probe_tools")], step="test")
    text = _("The model answers with vectors of %(count)d dimensions.") % {"count": len(vectors[0])}
    return Finding("embedding", True, text)


def _tools(client: Client) -> Finding:
    messages = _messages("tools")
    try:
        reply = client.chat(messages, step="test", tools=[TOOL], max_tokens=500)
    except ModelError as error:
        if error.code in ("no_tools", "refused"):
            # The same request without a tool has just been answered.
            return Finding("tools", False, word_error("no_tools", error.detail))
        return Finding("tools", None, str(error))
    if not any(call.name == TOOL.name for call in reply.tool_calls):
        text = _("The server takes tools, but the model did not call one. Agents may work poorly.")
        return Finding("tools", None, text)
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
        return Finding("tools", False if error.code in ("no_tools", "refused") else None, text)
    return Finding("tools", True, _("Tool calls work."))


def _structured(client: Client) -> Finding:
    try:
        client.structured(_messages("structured"), Line, step="test", max_tokens=500)
    except ModelError as error:
        return Finding("structured", None if isinstance(error, Unavailable) else False, str(error))
    if client.dialect.json_schema:
        return Finding("structured", True, _("Structured output works."))
    return Finding(
        "structured", None, _("The server has no structured output, but the model writes JSON when asked.")
    )
