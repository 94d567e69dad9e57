"""The mail servers that a sysadmin allows, and which of them an address means."""

import re
import ssl
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from knowledge.sources.models import MailServer
from tenants.audit import audit_platform
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id
from tenants.models import Tenant, User
from tenants.roles import require_sysadmin

TLS_PORT, STARTTLS_PORT = 993, 143
_ADDRESS = re.compile(r"(?:imaps?://)?([a-z0-9][a-z0-9.-]{0,252})(?::([0-9]{1,5}))?/?")


def host_and_port(address: str) -> tuple[str, int | None]:
    found = _ADDRESS.fullmatch(address.strip().lower())
    labels = found[1].split(".") if found else [""]
    if not found or not all(0 < len(label) < 64 for label in labels) or not 0 < int(found[2] or 1) < 2**16:
        raise Refusal(_("Write the mail server like mail.example.com or mail.example.com:993."))
    return found[1], int(found[2]) if found[2] else None


def tls_context(authority: str) -> ssl.SSLContext:
    """It checks the certificate and the name: against `authority` if there is one, else the system's."""
    return ssl.create_default_context(cadata=authority or None)


@transaction.atomic
def allow_mail_server(
    *, actor: User | None, tenant: Tenant, address: str, starttls: bool = False, authority: str = ""
) -> MailServer:
    require_sysadmin(actor)
    host, port = host_and_port(address)
    authority = authority.strip()
    if "PRIVATE KEY" in authority:
        raise Refusal(_("Give only the certificate, without its private key."))
    try:
        tls_context(authority)
    except (ssl.SSLError, TypeError, ValueError):
        raise Refusal(_("Give the certificate as PEM, or leave it empty.")) from None
    fields: dict[str, Any] = {"starttls": starttls or port == STARTTLS_PORT, "authority": authority}
    port = port or (STARTTLS_PORT if starttls else TLS_PORT)
    server, _new = MailServer.objects.update_or_create(
        tenant=tenant, address=f"{host}:{port}", defaults=fields
    )
    audit_platform(actor, tenant, "mail_server.allowed", address=server.address)
    return server


@transaction.atomic
def withdraw_mail_server(*, actor: User | None, server: MailServer) -> None:
    """Collections that follow a folder on it stop syncing, and keep their documents."""
    require_sysadmin(actor)
    audit_platform(actor, server.tenant, "mail_server.withdrawn", address=server.address)
    server.delete()


def mail_servers() -> QuerySet[MailServer]:
    return MailServer.objects.filter(tenant=current_tenant_id() or 0).order_by("address")


def allowed_server(address: str) -> MailServer:
    """The port can be left out where the host has only one."""
    host, port = host_and_port(address)
    servers = mail_servers()
    found = (
        servers.filter(address=f"{host}:{port}") if port else servers.filter(address__startswith=f"{host}:")
    )
    if len(found) > 1:
        raise Refusal(_("Name the port too: %(addresses)s.") % {"addresses": ", ".join(map(str, found))})
    if not found:
        raise Refusal(
            _("“%(address)s” is not a mail server that a sysadmin has allowed.") % {"address": address}
        )
    return found[0]
