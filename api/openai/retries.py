"""Tells a client's automatic retry from a request that a person sends a second time."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from django.core.cache import cache
from redis import RedisError

from accounts.models import ApiKey

REMEMBERED_SECONDS = 600


@dataclass(frozen=True)
class Attempt:
    # None where the headers do not say.
    is_retry: bool | None = None
    idempotency_key: str = ""


@contextmanager
def attempting(key: ApiKey, headers: Mapping[str, str], body: bytes) -> Iterator[Attempt]:
    """If a first attempt is refused inside this block, its retry counts as a new request."""
    count = headers.get("X-Stainless-Retry-Count")
    name = f"v1:refused:{key.pk}:{hashlib.blake2b(body, digest_size=16).hexdigest()}"
    is_retry = None if count is None else count != "0"
    with contextlib.suppress(RedisError):
        is_retry = is_retry if is_retry is None else not cache.delete(name) and is_retry
    try:
        yield Attempt(is_retry, headers.get("Idempotency-Key", ""))
    except Exception:
        if is_retry is False:
            with contextlib.suppress(RedisError):
                cache.set(name, True, REMEMBERED_SECONDS)
        raise
