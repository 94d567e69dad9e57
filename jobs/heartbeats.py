"""Worker heartbeats, which tell whether each queue has a live worker."""

from collections.abc import Iterable

from django.core.cache import cache

from jobs.models import Queue


def report_presence(queues: Iterable[str], *, seconds: int = 10) -> None:
    cache.set_many({f"worker:{queue}": True for queue in queues}, timeout=seconds)


def unattended_queues() -> list[str]:
    return [queue for queue in Queue.values if not cache.get(f"worker:{queue}")]
