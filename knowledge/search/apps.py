"""The app of the search index. Its jobs are loaded with `knowledge.read_job`."""

from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "knowledge.search"
    label = "search"
