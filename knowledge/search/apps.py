"""Registers the jobs and hooks that keep the search index up to date."""

from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "knowledge.search"
    label = "search"

    def ready(self) -> None:
        from knowledge.importing import on_content_ready
        from knowledge.search.indexing import index_new_content

        on_content_ready.append(index_new_content)
