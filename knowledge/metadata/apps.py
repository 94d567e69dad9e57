"""Has each file's own metadata recorded when it is read."""

from django.apps import AppConfig


class MetadataConfig(AppConfig):
    name = "knowledge.metadata"
    label = "metadata"

    def ready(self) -> None:
        from knowledge.imports import on_content_ready
        from knowledge.metadata.values import record_file_metadata

        on_content_ready.append(record_file_metadata)
