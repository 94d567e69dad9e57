"""The counters behind the metrics."""

from django.db import models


class Counter(models.Model):
    """The sum over all processes. It names no tenant, so neither expiry nor a tenant's deletion lowers it."""

    name = models.CharField(max_length=100)
    labels = models.JSONField()
    value = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "labels"], name="one_counter_per_series")]
