"""The ids that every log line of the current request or job carries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_ids: ContextVar[dict[str, int | str] | None] = ContextVar("log_ids", default=None)


@contextmanager
def logged_as(**ids: int | str) -> Iterator[None]:
    token = _ids.set(ids)
    try:
        yield
    finally:
        _ids.reset(token)


def note_tenant(tenant_id: int) -> None:
    """A request learns its tenant deep inside, and its failure is logged after it has left the tenant."""
    if (ids := _ids.get()) is not None:
        ids["tenant"] = tenant_id


def current_ids() -> Mapping[str, int | str]:
    return _ids.get() or {}
