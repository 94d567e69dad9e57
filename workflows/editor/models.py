"""Where the platform's web search is."""

from django.db import models

from tenants.models import PlatformOrTenantModel


class WebSearch(PlatformOrTenantModel):
    """Its one row is the platform's, so no tenant can write it."""

    address = models.CharField(max_length=500)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant"], name="one_web_search", nulls_distinct=False)
        ]
