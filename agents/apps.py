"""Registers the tool loop and the built-in tools."""

from importlib import import_module

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.path_filters import follow_moves
        from knowledge.moves import around_folder_moves

        for module in ("loop", "document_tools.tools", "dataset_tools.tools"):
            import_module(f"agents.{module}")
        around_folder_moves.append(follow_moves)
