"""How long a transaction may stand idle before the database ends it, as that of a frozen process."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.conf import settings

_more: ContextVar[int] = ContextVar("more idle milliseconds", default=0)


def idle_milliseconds() -> int:
    return int(settings.JOB_LEASE_SECONDS * 1000) + _more.get()


@contextmanager
def working_through(rows: int) -> Iterator[None]:
    """After each statement inside, Python has a millisecond more for each of a long document's rows."""
    token = _more.set(max(rows, _more.get()))
    try:
        yield
    finally:
        _more.reset(token)
