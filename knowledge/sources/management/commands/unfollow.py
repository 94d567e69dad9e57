"""auslese unfollow"""

from typing import Any

from django.core.management.base import CommandParser

from knowledge.sources.connections import unfollow
from knowledge.terminal import collection_named
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Stop following a source. Its documents stay, except a SharePoint library's."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--collection", required=True, metavar="NAME")

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        unfollow(actor=None, collection=collection_named(options["collection"]))
        self.stdout.write(f"{options['collection']} no longer follows a source.")
