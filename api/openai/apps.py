"""The app that remembers which request of a client started which answer."""

from django.apps import AppConfig


class OpenaiApiConfig(AppConfig):
    name = "api.openai"
    label = "openai_api"
