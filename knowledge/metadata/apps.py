"""The app that stores documents' metadata."""

from django.apps import AppConfig


class MetadataConfig(AppConfig):
    name = "knowledge.metadata"
    label = "metadata"
