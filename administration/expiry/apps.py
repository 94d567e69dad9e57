"""Registers the job that deletes, and the sweep that starts it."""

from importlib import import_module

from django.apps import AppConfig


class ExpiryConfig(AppConfig):
    name = "administration.expiry"

    def ready(self) -> None:
        import_module(f"{self.name}.cleanup")
