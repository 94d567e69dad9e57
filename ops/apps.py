"""Keeps the private tenant of `auslese extract` out of the search index."""

from django.apps import AppConfig
from django.db.models import Q


class OpsConfig(AppConfig):
    name = "ops"

    def ready(self) -> None:
        from knowledge.search.coverage import exclusions
        from ops.private_tenant import TENANT

        exclusions.append(lambda: Q(tenant__slug=TENANT))
