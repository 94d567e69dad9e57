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
    """Remembers the tenant for the whole request, since errors are logged after `in_tenant` has exited."""
    if (ids := _ids.get()) is not None:
        ids["tenant"] = tenant_id


def current_ids() -> Mapping[str, int | str]:
    return _ids.get() or {}
