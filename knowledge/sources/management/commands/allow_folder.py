"""auslese allow-folder"""

import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.sources.roots import allow_root, roots_for, withdraw_root
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Let a tenant's collections follow a server folder, or any folder below it."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path)
        parser.add_argument("--all-members", action="store_true", help="not only tenant admins may follow it")
        parser.add_argument("--withdraw", action="store_true", help="take the permission back")

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        path = os.path.realpath(options["path"])
        if not options["withdraw"]:
            allow_root(actor=None, tenant=tenant, path=path, admins_only=not options["all_members"])
            who = "All members" if options["all_members"] else "The admins"
            self.stdout.write(f"{who} of {tenant.slug} may follow {path} and the folders below it.")
        elif root := roots_for(None).filter(path=path).first():
            withdraw_root(actor=None, root=root)
            self.stdout.write(f"{tenant.slug} may no longer follow {path}.")
        else:
            raise CommandError(f"{path} is not among the folders allowed for {tenant.slug}.")
