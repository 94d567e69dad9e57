"""Registers the knowledge app's jobs at start-up."""

from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        from accounts.groups import on_group_deletion
        from accounts.members import on_removal
        from knowledge.ownership import hand_over, release_group

        on_removal.append(hand_over)
        on_group_deletion.append(release_group)
        import_module("knowledge.imports")
        import_module("knowledge.orphan_files")
