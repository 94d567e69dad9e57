"""Registers the job that loads a dataset's file."""

from importlib import import_module

from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "knowledge.datasets"
    label = "datasets"

    def ready(self) -> None:
        import_module("knowledge.datasets.load_job")
