"""Fills the registries at start-up: kinds of job and run, blueprints, tools and suppliers of tables."""

import gc
from importlib import import_module

from django.apps import AppConfig

# Importing one registers what it declares. Pages list blueprints and tools in this order.
DECLARING_MODULES = (
    "accounts.key_leases",
    "knowledge.read_job",
    "knowledge.orphan_files",
    "knowledge.datasets.load_job",
    "knowledge.sources.sync_run",
    "agents.document_tools.tools",
    "agents.dataset_tools.tools",
    "agents.retrieval.blueprint",
    "agents.retrieval.stages",
    "agents.universal.blueprint",
    "extraction.pipeline.progress",
    "tables.blueprint",
    "tables.stages",
    "tables.agent_tool",
    "tables.matching.tool",
    "tables.saved_tools",
    "tables.queries.in_chat",
    "tables.queries.model_questions",
    "tables.columns.trials",
    "tables.dates.reminders",
    "tables.evaluation.runs",
    # Standing tables come first, so that they keep their names in a clash.
    "tables.sql_supplier",
    "tables.printed.sql_tables",
    "workflows.blueprint",
    "workflows.review.report",
    "administration.tenant_lifecycle",
    "administration.expiry.cleanup",
)


class OpsConfig(AppConfig):
    name = "ops"

    def ready(self) -> None:
        from agents.path_filters import follow_moves
        from agents.threads import attachment_users
        from knowledge.contents import file_keepers
        from knowledge.moves import around_folder_moves
        from tables.following.attachments import documents_in_tables
        from tables.following.checks import check_soon
        from tables.signing.models import signed_originals
        from tenants.people import after_joining_group

        # Rows and cells are many objects and hardly a cycle, so the collector's usual pace only costs time.
        gc.set_threshold(20_000)
        for module in DECLARING_MODULES:
            import_module(module)
        around_folder_moves.append(follow_moves)
        after_joining_group.append(check_soon)
        file_keepers.append(signed_originals)
        attachment_users.append(documents_in_tables)
