"""Registers the knowledge app's jobs at start-up."""

from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        import_module("knowledge.read_job")
        import_module("knowledge.orphan_files")
