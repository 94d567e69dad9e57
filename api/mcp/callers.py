"""Runs Django's code for the holder of a key or access token, outside Django's request cycle."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from channels.db import database_sync_to_async
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts.connectors import connector_with, is_access_token
from accounts.models import ApiKey
from api.access import key_of
from api.errors import ApiError
from knowledge.scope import Scope
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member

T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    authorization: str
    language: str
    began: datetime = field(default_factory=timezone.now)

    def _key(self) -> ApiKey:
        scheme, _space, secret = self.authorization.strip().partition(" ")
        if not (scheme.lower() == "bearer" and is_access_token(secret)):
            return key_of(self.authorization)
        try:
            if key := connector_with(secret, at=self.began):
                return key
        except Refusal as refusal:
            raise ApiError(401, str(refusal)) from None
        raise ApiError(401, _("The access token is wrong, expired or revoked. Connect again."))

    async def run(self, function: Callable[[ApiKey], T], threads: ThreadPoolExecutor | None = None) -> T:
        """The key is looked up each time, since it may be revoked while a call waits or runs.

        The thread's database connection goes back to the pool before this returns.
        """

        def call() -> T:
            with translation.override(self.language):
                key = self._key()
                with in_tenant(key.tenant_id):
                    return function(key)

        return await database_sync_to_async(call, thread_sensitive=False, executor=threads)()


def scope_for(member: Member) -> Scope:
    """Without attachments, which belong to their threads."""
    return Scope.for_member(member).listed()
