"""The app that keeps what people changed in result tables."""

from django.apps import AppConfig


class ResultsConfig(AppConfig):
    name = "tables.results"
    label = "results"
