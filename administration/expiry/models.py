"""How long a tenant keeps its threads and runs."""

from django.db import models

from tenants.models import Tenant


class Retention(models.Model):
    """Without a row, nothing expires. No row-level security, because the sweeper queries all tenants."""

    tenant = models.OneToOneField(Tenant, models.CASCADE, related_name="+")
    days = models.PositiveIntegerField()
    due_at = models.DateTimeField()
