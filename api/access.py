"""API key authentication and rate limiting. The counters are in Redis, shared by all web processes."""

import logging
import time

from django.conf import settings
from django.core.cache import cache
from django.utils.translation import gettext as _
from redis import RedisError

from accounts.keys import key_in, wrong_key_message
from accounts.models import ApiKey
from api.errors import ApiError
from tenants.errors import Refusal

logger = logging.getLogger(__name__)
WINDOW_SECONDS = 60


def key_of(authorization: str) -> ApiKey:
    try:
        if key := key_in(authorization):
            return key
    except Refusal as refusal:
        raise ApiError(401, str(refusal), code="invalid_api_key") from None
    missing = _("Send your API key in the header “Authorization: Bearer KEY”.")
    raise ApiError(401, wrong_key_message() if authorization else missing, code="invalid_api_key")


def count_request(key: ApiKey, *, api_name: str = "v1", limit: int | None = None) -> dict[str, str]:
    """Raises if the key is over its rate limit; otherwise returns the rate limit headers."""
    limit, now = settings.API_REQUESTS_PER_MINUTE if limit is None else limit, int(time.time())
    if not limit:
        return {}
    try:
        # A key's minute begins with its first request.
        began = cache.get_or_set(f"{api_name}:minute:{key.pk}", now, WINDOW_SECONDS) or now
        counter = f"{api_name}:requests:{key.pk}:{began}"
        cache.add(counter, 0, 2 * WINDOW_SECONDS)
        count = cache.incr(counter)
    except RedisError as error:
        logger.warning("Could not count a request: %s", type(error).__name__)
        return {}
    seconds = min(max(1, began + WINDOW_SECONDS + 1 - now), WINDOW_SECONDS)
    if count > limit:
        message = _("A key may send %(limit)s requests a minute. Try again in %(seconds)s s.")
        text = message % {"limit": limit, "seconds": seconds}
        raise ApiError(429, text, code="rate_limit_exceeded", retry_after=seconds)
    return {
        "X-RateLimit-Limit-Requests": str(limit),
        "X-RateLimit-Remaining-Requests": str(limit - count),
        "X-RateLimit-Reset-Requests": f"{seconds}s",
    }
