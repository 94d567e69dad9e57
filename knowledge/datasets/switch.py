"""The sysadmin's switch for all SQL over collections."""

from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.datasets.models import QuerySwitch
from tenants.audit import audit
from tenants.errors import Forbidden
from tenants.isolation import in_tenant
from tenants.models import User
from tenants.roles import require_sysadmin


def queries_enabled() -> bool:
    return not QuerySwitch.objects.filter(tenant=None, enabled=False).exists()


def require_queries() -> None:
    if not queries_enabled():
        raise Forbidden(_("Dataset queries are switched off. Only a sysadmin can switch them on."))


@transaction.atomic
def switch_queries(*, actor: User, enabled: bool) -> None:
    require_sysadmin(actor)
    with in_tenant(None):
        if enabled != queries_enabled():
            QuerySwitch.objects.update_or_create(pk=1, tenant=None, defaults={"enabled": enabled})
            audit(actor, "dataset_queries.on" if enabled else "dataset_queries.off")
