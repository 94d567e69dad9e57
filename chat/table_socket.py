"""Tells a saved table's page its revision. The page then fetches the rows with its viewer's rights."""

import asyncio

from channels.db import database_sync_to_async

from chat.event_listener import listener_of
from chat.sockets import POLL_SECONDS, PageSocket
from tables.results.access import open_table
from tables.results.changes import topic_of
from tables.results.models import Role
from tenants.errors import NotAvailable
from tenants.isolation import in_tenant

# A burst of changes is told once in this time.
PAUSE_SECONDS = 0.05


class TableSocket(PageSocket):
    role: Role | None = None

    def revision(self, table_id: int) -> int:
        member = self.member()
        with in_tenant(member.tenant_id):
            opened = open_table(member, table_id)
        if self.role not in (None, opened.role):
            # The page then loads again, with the controls of the new role.
            raise NotAvailable
        self.role = opened.role
        return opened.table.revision

    async def send_until_ended(self) -> None:
        table_id = self.scope["url_route"]["kwargs"]["table_id"]
        read = database_sync_to_async(self.revision, thread_sensitive=False)
        # Before listening, so that only those who may open the table join its group.
        await self.send_json({"revision": await read(table_id)})
        with listener_of(asyncio.get_running_loop()).watch(topic_of(table_id)) as noticed:
            while True:
                await noticed.wait_at_most(POLL_SECONDS)
                await self.send_json({"revision": await read(table_id)})
                await asyncio.sleep(PAUSE_SECONDS)
