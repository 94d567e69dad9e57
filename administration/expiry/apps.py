"""Registers the job that deletes what has expired."""

from importlib import import_module

from django.apps import AppConfig


class ExpiryConfig(AppConfig):
    name = "administration.expiry"

    def ready(self) -> None:
        import_module(f"{self.name}.cleanup")
