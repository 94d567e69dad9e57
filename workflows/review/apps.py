"""Registers the kinds of step `review` and `report`."""

from importlib import import_module

from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "workflows.review"

    def ready(self) -> None:
        import_module("workflows.review.step")
        import_module("workflows.review.report")
