"""Registers the blueprint `universal`."""

from importlib import import_module

from django.apps import AppConfig


class UniversalConfig(AppConfig):
    name = "agents.universal"
    label = "universal"

    def ready(self) -> None:
        import_module("agents.universal.blueprint")
