"""The blueprint `workflow`."""

from django.utils.translation import gettext_lazy

from agents.blueprints import Blueprint, register
from jobs.registry import advances
from workflows.engine import advance
from workflows.settings import BLUEPRINT, RUN_KIND, WorkflowSettings

advances(RUN_KIND)(advance)
register(
    Blueprint(
        name=BLUEPRINT,
        title=gettext_lazy("Workflow"),
        description=gettext_lazy(
            "Works through fixed steps, which can loop over many items and be reviewed."
        ),
        settings=WorkflowSettings,
        templates=(),
        run_kind=RUN_KIND,
        small_talk=False,
    )
)
