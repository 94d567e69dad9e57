"""The blueprint `universal` and its templates."""

from django.utils.translation import gettext_lazy

from agents.answer_runs import answer_kind
from agents.blueprints import Blueprint, Template, in_own_language, register
from agents.universal.answer import advance
from agents.universal.instructions import prompt
from agents.universal.presentation import as_markdown, basis_of, render_result
from agents.universal.settings import RUN_KIND, UniversalSettings
from jobs.registry import run_kinds

ANALYST_TOOLS = ["list_datasets", "get_schema", "describe_table", "get_sample", "execute_sql"]
ANALYST_TOOLS += ["list_tables", "query_tables"]

run_kinds[RUN_KIND] = answer_kind(advance)
register(
    Blueprint(
        name="universal",
        title=gettext_lazy("Universal Agent"),
        description=gettext_lazy("Works on a request step by step, with the tools of its profile."),
        settings=UniversalSettings,
        templates=(
            Template("all-tools", gettext_lazy("All tools that read")),
            Template(
                "data-analyst",
                gettext_lazy("Data analyst"),
                lambda: {"tools": ANALYST_TOOLS, "instructions": prompt(in_own_language("data_analyst"))},
            ),
        ),
        run_kind=RUN_KIND,
        examples=(gettext_lazy("Which collections and tables can you use, and what is in them?"),),
        render_result=render_result,
        as_markdown=as_markdown,
        basis=basis_of,
    )
)
