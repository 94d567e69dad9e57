"""The app that remembers which request of a client started which answer."""

from django.apps import AppConfig


class OpenaiApiConfig(AppConfig):
    name = "chat.openai_api"
    label = "openai_api"
