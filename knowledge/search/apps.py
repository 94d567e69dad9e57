"""Registers the jobs and hooks that keep the search index up to date."""

from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "knowledge.search"
    label = "search"

    def ready(self) -> None:
        from jobs.registry import on_run_end, on_worker_start
        from knowledge.imports import on_content_ready
        from knowledge.search.backfill import catch_up_everywhere, embed_after
        from knowledge.search.keyword_index import index_new_content

        on_content_ready.append(index_new_content)
        on_run_end.append(embed_after)
        on_worker_start.append(catch_up_everywhere)
