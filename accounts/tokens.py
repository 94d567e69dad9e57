"""Makes and finds the secrets of keys, connectors and invitations.

A secret names its tenant, so that its row can stay under row-level security. It is random, so a plain
hash is enough.
"""

import hashlib
import re
import secrets
from datetime import datetime
from typing import TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Ticket
from tenants.errors import Suspended
from tenants.isolation import in_tenant

T = TypeVar("T", bound=Ticket)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(ticket: Ticket, prefix: str) -> str:
    """Give the unsaved row a secret, and return it."""
    secret = f"{prefix}_{ticket.tenant_id}_{secrets.token_hex(24)}"
    ticket.digest = _digest(secret)
    return secret


def find(tickets: QuerySet[T], secret: str, *, at: datetime | None = None) -> T | None:
    """Works outside any tenant. None if unknown or expired; only a valid secret reveals a suspension."""
    shape = re.fullmatch(r"[a-z]+_([0-9]{1,18})_[0-9a-f]{48}", secret)
    if shape is None:
        return None
    with in_tenant(int(shape[1])):
        ticket = tickets.filter(digest=_digest(secret)).select_related("tenant").first()
    if ticket is None or (ticket.expires_at and ticket.expires_at <= (at or timezone.now())):
        return None
    if ticket.tenant.suspended:
        raise Suspended(ticket.tenant.closure)
    return ticket
