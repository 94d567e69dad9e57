"""Registers the sync's run and job at start-up."""

from importlib import import_module

from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "knowledge.sources"
    label = "sources"

    def ready(self) -> None:
        import_module("knowledge.sources.sync_run")
