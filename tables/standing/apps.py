"""Registers the jobs that keep standing tables current, and supplies the tables to SQL."""

from importlib import import_module

from django.apps import AppConfig


class StandingConfig(AppConfig):
    name = "tables.standing"
    label = "standing"

    def ready(self) -> None:
        for module in ("refresh", "sql_tables"):
            import_module(f"tables.standing.{module}")
