"""Registers the extraction blueprint, and the tool with which another agent gets a table."""

from importlib import import_module

from django.apps import AppConfig


class TablesConfig(AppConfig):
    name = "tables"

    def ready(self) -> None:
        for module in ("blueprint", "stages", "agent_tool"):
            import_module(f"tables.{module}")
