"""The blueprint `workflow`."""

from importlib import import_module

from django.utils.translation import gettext_lazy

from agents.blueprints import Blueprint, register
from jobs.registry import advances
from workflows.engine import advance
from workflows.presentation import as_markdown, basis_of, remaining_prose, render_result, waits_for_person
from workflows.resumption import resume
from workflows.settings import BLUEPRINT, RUN_KIND, WorkflowSettings
from workflows.templates import TEMPLATES

for kinds in ("ai", "knowledge_search", "search", "calculation", "loop"):
    import_module(f"workflows.steps.{kinds}")

advances(RUN_KIND)(advance)
register(
    Blueprint(
        name=BLUEPRINT,
        title=gettext_lazy("Workflow"),
        description=gettext_lazy(
            "Works through fixed steps, which can loop over many items and be reviewed."
        ),
        settings=WorkflowSettings,
        templates=TEMPLATES,
        run_kind=RUN_KIND,
        small_talk=False,
        render_result=render_result,
        as_markdown=as_markdown,
        waits_for_person=waits_for_person,
        basis=basis_of,
        remaining_prose=remaining_prose,
        resume=resume,
    )
)
