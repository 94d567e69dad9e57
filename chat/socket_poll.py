"""Polls the database once for all idle websockets of a process, in case a notification was lost."""

import asyncio
from collections import defaultdict
from functools import lru_cache
from uuid import UUID

from channels.db import database_sync_to_async

from jobs.models import Run
from tenants.isolation import in_tenant

GATHER_SECONDS = 0.01


def _last_events(runs: dict[int, set[UUID]]) -> dict[UUID, int]:
    numbers: dict[UUID, int] = {}
    for tenant_id, ids in runs.items():
        with in_tenant(tenant_id):
            numbers.update(Run.objects.filter(pk__in=ids).values_list("pk", "last_event"))
    return numbers


class SharedPoll:
    def __init__(self) -> None:
        self._runs: dict[int, set[UUID]] = defaultdict(set)
        self._next: asyncio.Task[dict[UUID, int]] | None = None

    async def is_quiet(self, tenant_id: int, run_id: UUID, number: int) -> bool:
        """Whether the run is still there, and has no event after this number."""
        self._runs[tenant_id].add(run_id)
        self._next = self._next or asyncio.create_task(self._ask())
        # Shielded, so that one closing socket does not cancel the query for the others.
        last = (await asyncio.shield(self._next)).get(run_id)
        return last is not None and last <= number

    async def _ask(self) -> dict[UUID, int]:
        await asyncio.sleep(GATHER_SECONDS)
        runs, self._runs, self._next = self._runs, defaultdict(set), None
        return await database_sync_to_async(_last_events, thread_sensitive=False)(runs)


@lru_cache(maxsize=1)
def shared_poll_of(loop: asyncio.AbstractEventLoop) -> SharedPoll:
    return SharedPoll()
