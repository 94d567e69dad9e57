"""A tenant admin's choice of after how many days things expire."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from administration.expiry.models import Retention
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id
from tenants.models import Member
from tenants.roles import require_admin

MOST_DAYS = 36_500
PAUSE = timedelta(hours=1)


def expiry_days() -> int | None:
    """In the current tenant. None: nothing expires."""
    return Retention.objects.filter(tenant_id=current_tenant_id() or 0).values_list("days", flat=True).first()


@transaction.atomic
def set_expiry(*, actor: Member | None, days: int | None) -> None:
    require_admin(actor)
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise Refusal(_("Give from 1 to %(most)s days, or none to keep everything.") % {"most": MOST_DAYS})
    if days == expiry_days():
        return
    if days is None:
        Retention.objects.filter(tenant_id=current_tenant_id() or 0).delete()
        audit(actor, "expiry.off")
    else:
        # The delay leaves time to correct a typo.
        values = {"days": days, "due_at": timezone.now() + PAUSE}
        Retention.objects.update_or_create(tenant_id=current_tenant_id() or 0, defaults=values)
        audit(actor, "expiry.set", days=days)
