"""Registers the tool loop and what a new tenant gets."""

from importlib import import_module

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from accounts.members import on_removal
        from agents.blueprints import enable_defaults
        from agents.path_filters import follow_moves
        from agents.threads import delete_threads_of
        from knowledge.moves import around_folder_moves
        from tenants.people import on_new_tenant

        for module in ("loop", "answer_basis", "document_tools.tools", "dataset_tools.tools"):
            import_module(f"agents.{module}")
        on_new_tenant.append(enable_defaults)
        around_folder_moves.append(follow_moves)
        on_removal.append(lambda actor, member, heir: delete_threads_of(member=member))
