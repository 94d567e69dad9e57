"""The base classes of the operator's commands."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from host.terminal import plain
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tenants.people import tenant_named


class OperatorCommand(BaseCommand):
    """A refusal ends the command with its message and exit status 1."""

    needs = "database"
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None

    def say(self, message: str) -> None:
        """A message for the operator, apart from the results on standard output."""
        self.stderr.write(plain(message), style_func=str)


class TenantCommand(OperatorCommand):
    """Takes `--tenant` and runs `handle_in` inside that tenant."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = tenant_named(options.pop("tenant"))
        if tenant.suspended:
            message = _("The tenant “%(name)s” is suspended. A sysadmin can resume it.")
            raise Refusal(message % {"name": tenant.name})
        with in_tenant(tenant.pk):
            self.handle_in(tenant, options)

    def handle_in(self, tenant: Tenant, options: dict[str, Any]) -> None:
        raise NotImplementedError
