"""Registers the tool with which another agent gets a table."""

from importlib import import_module

from django.apps import AppConfig


class TablesConfig(AppConfig):
    name = "tables"

    def ready(self) -> None:
        import_module("tables.agent_tool")
