"""The health check for load balancers and the supervisor."""

from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from redis import RedisError

from jobs.heartbeats import unattended_queues
from tenants.models import Tenant


def _holds(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except (DatabaseError, RedisError):
        return False


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    parts = {
        "database": _holds(lambda: not Tenant.objects.filter(pk=0).exists()),
        "redis": _holds(lambda: cache.get_or_set("healthz", True, 5) is True),
        "workers": _holds(lambda: not unattended_queues()),
    }
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
