"""The app that remembers which request of a client started which answer."""

from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "api"
    # The name of its tables and migrations.
    label = "openai_api"
