"""The current tenant. `tenants.backend` sends it to the database with every statement."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tenants.log_context import note_tenant

_current: ContextVar[int | None] = ContextVar("tenant", default=None)


def current_tenant_id() -> int | None:
    return _current.get()


@contextmanager
def in_tenant(tenant_id: int | None) -> Iterator[None]:
    """Inside, queries see this tenant's rows and new rows belong to it. With None they see none."""
    if tenant_id:
        note_tenant(tenant_id)
    token = _current.set(tenant_id)
    try:
        yield
    finally:
        _current.reset(token)
