"""Chooses a collection's embedding model: its endpoint, else the local one."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.utils.translation import gettext as _

from jobs.slots import release_connection
from jobs.work import Work
from providers.budget import budget_of
from providers.client import Client, RetryPolicy
from providers.embeddings.default import default_loader, default_name
from providers.embeddings.remote import RemoteEmbedder
from providers.embeddings.types import Embedder
from providers.endpoints import choosable_endpoints
from providers.models import Endpoint
from providers.types import ModelError, Refused
from providers.usage import record_embedding
from tenants.isolation import current_tenant_id, in_tenant

# A user is waiting for this search, and keyword search is the fallback.
FOR_A_SEARCH = RetryPolicy(attempts=2, first_wait=0.2, longest_wait=1, timeout=10)


def embedder_for(endpoint_id: int | None, *, work: Work | None = None, wait: bool = False) -> Embedder | None:
    """None if no model is available; `why_no_embedder` gives the reason.

    Waits for the local model's download only inside a job or with `wait`.
    """
    if endpoint_id is None:
        loader = default_loader()
        return loader.get(wait=wait or work is not None) if loader else None
    tenant_id = work.run.tenant_id if work else current_tenant_id()
    try:
        with in_tenant(tenant_id) if tenant_id else nullcontext():
            endpoint = _endpoint(endpoint_id)
            connection = endpoint.connection()
    except ModelError:
        return None
    if tenant_id is None:
        return None
    run = work.run if work else None
    return RemoteEmbedder(
        Client(
            connection,
            slot=lambda: _permitted_call(tenant_id, endpoint, connection.public_only),
            record=lambda call: record_embedding(call=call, tenant_id=tenant_id, run=run, endpoint=endpoint),
            retry_policy=None if work or wait else FOR_A_SEARCH,
        )
    )


def has_embedder(endpoint_id: int | None) -> bool:
    """Whether a model is set at all. It loads and fetches nothing."""
    return endpoint_id is not None or default_name() is not None


def why_no_embedder(endpoint_id: int | None) -> str:
    """For the user, after `embedder_for` gave None."""
    if endpoint_id is None:
        loader = default_loader()
        return loader.why_not() if loader else _("No embedding model is set up.")
    try:
        _endpoint(endpoint_id).connection()
    except ModelError as error:
        return str(error)
    return ""


def _endpoint(endpoint_id: int) -> Endpoint:
    if endpoint := choosable_endpoints(Endpoint.Kind.EMBEDDING).filter(pk=endpoint_id).first():
        return endpoint
    raise Refused("endpoint_gone")


@contextmanager
def _permitted_call(tenant_id: int, endpoint: Endpoint, public_only: bool) -> Iterator[None]:
    """An exhausted budget fails only this call, since the run can continue with keyword search."""
    with in_tenant(tenant_id):
        if (budget := budget_of(tenant_id)) and budget.spent:
            raise Refused("budget_spent")
        if endpoint.public_only() and not public_only:
            raise Refused("address_not_allowed")
    release_connection()
    yield
