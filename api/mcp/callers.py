"""Runs Django's code for the holder of a key, outside Django's request cycle."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from channels.db import database_sync_to_async
from django.utils import translation

from accounts.models import ApiKey
from api.access import key_of
from knowledge.scope import Scope
from tenants.isolation import in_tenant
from tenants.models import Member

T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    authorization: str
    language: str

    async def run(self, function: Callable[[ApiKey], T], threads: ThreadPoolExecutor | None = None) -> T:
        """The key is looked up each time, since it may be revoked while a call waits or runs.

        The thread's database connection goes back to the pool before this returns.
        """

        def call() -> T:
            with translation.override(self.language):
                key = key_of(self.authorization)
                with in_tenant(key.tenant_id):
                    return function(key)

        return await database_sync_to_async(call, thread_sensitive=False, executor=threads)()


def scope_for(member: Member) -> Scope:
    """Without attachments, which belong to their threads."""
    return Scope.for_member(member).listed()
