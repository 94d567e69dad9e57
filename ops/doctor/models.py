"""Checks the model endpoints that are set up and the local embedding model."""

from collections.abc import Callable, Iterator
from pathlib import Path

from host.home import cache_folder
from host.postgres import OPEN_CACHE
from ops.doctor.finding import Finding, one_line
from providers.client import Client, RetryPolicy
from providers.connection import Connection, environment_connection, environment_model
from providers.embeddings.default import default_name
from providers.embeddings.preparation import ModelSource, prepare, read_card
from providers.models import Endpoint, TaskModel
from providers.structured import prompt
from providers.types import ModelError
from tenants.isolation import in_tenant
from tenants.models import Tenant

RETRY_POLICY = RetryPolicy(attempts=1, replies=1, timeout=60)
SENTENCE = prompt("probe_reply")
FETCH = "`auslese doctor --fetch`"


def fetched(program: str) -> list[Path]:
    """The program in each complete installation in the cache."""
    markers = [m for cache in (cache_folder(), OPEN_CACHE) for m in cache.glob("programs/*/.complete")]
    return [path for marker in markers if (path := marker.parent / "bin" / program).exists()]


def endpoints(*, call: bool, stored: bool) -> Iterator[Finding]:
    """`stored`: also those in the database."""
    found = []
    if environment_model():
        fix = "Check AUSLESE_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY."
        found.append(_ask(f"AUSLESE_MODEL ({environment_model()})", environment_connection, fix, call=call))
    for tenant in (None, *Tenant.objects.filter(suspended=False).order_by("slug")) if stored else ():
        with in_tenant(tenant.pk if tenant else None):
            found += _stored_endpoints(tenant, call=call)
    yield from found
    if stored and not found:
        text = "None is set, so only search and the built-in reader answer."
        yield Finding("models", "warning", text, "Set AUSLESE_MODEL, or add one at /admin/platform/.")


def _stored_endpoints(tenant: Tenant | None, *, call: bool) -> Iterator[Finding]:
    whose, place = (
        (f"the tenant {tenant.slug}", "/admin/") if tenant else ("the platform", "/admin/platform/")
    )
    for endpoint in Endpoint.objects.filter(tenant=tenant).order_by("name"):
        embeds = endpoint.kind == Endpoint.Kind.EMBEDDING
        fix = f"Correct it under Models at {place}, or start its server."
        yield _ask(f"“{endpoint.name}” of {whose}", endpoint.connection, fix, call=call, embeds=embeds)
    for choice in TaskModel.objects.filter(tenant=tenant, endpoint=None):
        text = f"The model that {whose} chose for the task “{choice.task}” was deleted."
        yield Finding("models", "failed", text, f"Choose another under Task models at {place}.")


def _ask(
    name: str, connect: Callable[[], Connection | None], fix: str, *, call: bool, embeds: bool = False
) -> Finding:
    try:
        connection = connect()
        if not (call and connection):
            return Finding("models", "warning", f"{name} was not called.", "Leave out --no-calls.")
        client = Client(connection, retry_policy=RETRY_POLICY)
        if embeds:
            client.embeddings([SENTENCE], step="test")
        else:
            client.chat([{"role": "user", "content": SENTENCE}], step="test", max_tokens=200)
    except ModelError as error:
        return Finding("models", "failed", f"{name}: {error}", fix)
    return Finding("models", "ok", f"{name} answers.")


def embedding_model(*, fetch: bool) -> Iterator[Finding]:
    if (name := default_name()) is None:
        yield Finding("embedding", "ok", "The local model is switched off.")
        return
    fix = "Correct AUSLESE_EMBEDDING_MODEL, or check the connection to the hub (HF_ENDPOINT, HTTPS_PROXY)."
    try:
        source = ModelSource(name)
        if not read_card(source.prepared) and (fetch or source.folder):
            prepare(source)
        if not (card := read_card(source.prepared)):
            text = f"{name} is not fetched yet. Until the first import does that, search uses keywords."
            yield Finding("embedding", "warning", text, f"Run {FETCH}.")
            return
        from providers.embeddings.local import LocalEmbedder

        fix = f"Delete {source.prepared}, then run {FETCH}."
        vectors = LocalEmbedder(source.prepared, card).embed([SENTENCE], query=True)
    # The libraries raise bare exceptions for a damaged file.
    except Exception as error:
        yield Finding("embedding", "failed", one_line(error), fix)
    else:
        yield Finding("embedding", "ok", f"{name} gives vectors of {vectors.shape[1]} dimensions.")
