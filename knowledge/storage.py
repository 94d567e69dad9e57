"""How much a tenant stores, and its ceiling."""

from collections.abc import Callable

from django.db import connection
from django.db.models import Sum
from django.utils.translation import gettext as _

from knowledge.models import Content
from tenants.ceilings import ceiling
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id

MB = 2**20
# What other apps store for the current tenant that came from its people, and not as a file.
further_bytes: list[Callable[[], int]] = []


def stored_bytes() -> int:
    """The current tenant's original files. Identical ones are stored, and counted, once."""
    files = Content.objects.exclude(file="").aggregate(bytes=Sum("size"))["bytes"] or 0
    return files + sum(count() for count in further_bytes)


def require_room(sha256: str, size: int) -> None:
    """Refuse a new file that does not fit. Call it in the transaction that stores the file."""
    most = ceiling("max_storage_mb")
    if most is None:
        return
    with connection.cursor() as cursor:
        # Two uploads at once must not both take the last free space.
        cursor.execute(
            "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"storage:{current_tenant_id()}"]
        )
    if (
        not Content.objects.filter(sha256=sha256, dataset=False).exists()
        and stored_bytes() + size > most * MB
    ):
        message = _(
            "The file does not fit into this tenant's storage of %(limit)s MB. Delete documents, or ask a "
            "sysadmin for more."
        )
        raise Refusal(message % {"limit": most})
