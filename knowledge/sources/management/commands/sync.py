"""auslese sync"""

from typing import Any

from django.core.management.base import CommandParser

from knowledge.sources.connections import source_of, sync_now
from knowledge.sources.terminal import print_result
from knowledge.terminal import collection_named
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Sync a collection with its source now, and print the result."
    needs = "workers"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument("--full", action="store_true", help="check all permissions and unreadable files")
        parser.add_argument("--allow-empty", action="store_true", help="delete even if the source is empty")
        parser.add_argument("--status", action="store_true", help="only print the last result")

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        collection, run = collection_named(options["collection"]), None
        if not options["status"]:
            flags = {name: options[name] for name in ("full", "allow_empty")}
            run = sync_now(actor=None, collection=collection, **flags)
        print_result(self, source_of(None, collection), of=run)
