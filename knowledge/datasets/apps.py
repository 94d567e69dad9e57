"""Registers the job that loads a dataset's file."""

from importlib import import_module

from django.apps import AppConfig
from django.db.models import Sum


class DatasetsConfig(AppConfig):
    name = "knowledge.datasets"
    label = "datasets"

    def ready(self) -> None:
        from knowledge.storage import further_bytes

        batches = self.get_model("Batch")._default_manager
        further_bytes.append(lambda: batches.aggregate(bytes=Sum("size"))["bytes"] or 0)
        import_module("knowledge.datasets.load_job")
