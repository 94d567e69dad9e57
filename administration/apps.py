"""Registers the job that deletes a tenant."""

from importlib import import_module

from django.apps import AppConfig


class AdministrationConfig(AppConfig):
    name = "administration"

    def ready(self) -> None:
        import_module("administration.suspension")
