"""Registers the extraction's jobs and the lines of its events."""

from importlib import import_module

from django.apps import AppConfig


class ExtractionConfig(AppConfig):
    name = "extraction"

    def ready(self) -> None:
        for module in ("pipeline.stages", "pipeline.progress"):
            import_module(f"extraction.{module}")
