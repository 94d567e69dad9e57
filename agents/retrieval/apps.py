"""Registers the blueprint, its jobs and the lines of its events."""

from importlib import import_module

from django.apps import AppConfig


class RetrievalConfig(AppConfig):
    name = "agents.retrieval"
    label = "retrieval"

    def ready(self) -> None:
        for module in ("blueprint", "stages"):
            import_module(f"{self.name}.{module}")
