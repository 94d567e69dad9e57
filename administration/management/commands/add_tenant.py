"""auslese add-tenant"""

from typing import Any

from django.core.management.base import CommandParser

from administration.tenants import add_tenant
from tenants.commands import OperatorCommand


class Command(OperatorCommand):
    help = "Create a tenant."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", default="", help="the name that pages show")

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = add_tenant(slug=options["slug"], name=options["name"])
        self.say(f"Created the tenant {tenant.slug}.")
