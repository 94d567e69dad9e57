"""Registers the blueprint, its jobs and the lines of its events."""

from importlib import import_module

from django.apps import AppConfig
from django.db.models import Q


class ExtractionConfig(AppConfig):
    name = "extraction"

    def ready(self) -> None:
        for module in ("blueprint", "stages", "lines", "agent_tool"):
            import_module(f"extraction.{module}")

        from extraction.private import TENANT
        from knowledge.search.coverage import exclusions

        # `auslese extract` never searches.
        exclusions.append(lambda: Q(tenant__slug=TENANT))
