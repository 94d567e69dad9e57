"""Registers the knowledge app's jobs at start-up."""

from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        import_module("knowledge.imports")
        import_module("knowledge.orphan_files")
