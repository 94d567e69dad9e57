"""The blueprint `workflow`."""

from importlib import import_module

from django.utils.translation import gettext_lazy

from agents.answer_runs import answer_kind
from agents.blueprints import Blueprint, register
from jobs.registry import run_kinds
from workflows.engine import advance
from workflows.presentation import as_markdown, basis_of, remaining_prose, render_result, waits_for_person
from workflows.resumption import resume
from workflows.review.step import close_reviews
from workflows.settings import BLUEPRINT, RUN_KIND, WorkflowData, WorkflowSettings
from workflows.templates import TEMPLATES

for kinds in ("ai", "knowledge_search", "search", "calculation", "loop"):
    import_module(f"workflows.steps.{kinds}")

run_kinds[RUN_KIND] = answer_kind(advance, data=WorkflowData, ended=close_reviews)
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
        editor=("workflow_editor", gettext_lazy("Edit the steps")),
        render_result=render_result,
        as_markdown=as_markdown,
        waits_for_person=waits_for_person,
        basis=basis_of,
        remaining_prose=remaining_prose,
        resume=resume,
    )
)
