"""auslese allow-mail-server"""

from typing import Any

from django.core.management.base import CommandParser

from knowledge.sources.mail.servers import allow_mail_server, allowed_server, withdraw_mail_server
from knowledge.sources.terminal import text_of_file
from tenants.commands import TenantCommand
from tenants.models import Tenant


class Command(TenantCommand):
    help = "Let a tenant's collections follow folders on an IMAP server."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("address", metavar="HOST[:PORT]")
        parser.add_argument("--starttls", action="store_true", help="usual on port 143")
        parser.add_argument("--authority-file", metavar="FILE", help="a certificate to trust, as PEM")
        parser.add_argument("--withdraw", action="store_true", help="take the permission back")

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        if options["withdraw"]:
            withdraw_mail_server(actor=None, server=(server := allowed_server(options["address"])))
            self.stdout.write(f"{tenant.slug} may no longer follow folders on {server}.")
            return
        server = allow_mail_server(
            actor=None,
            tenant=tenant,
            address=options["address"],
            starttls=options["starttls"],
            authority=text_of_file(options["authority_file"]),
        )
        self.stdout.write(f"Members of {tenant.slug} may follow folders on {server}.")
