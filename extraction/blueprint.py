"""The blueprint `knowledge-extraction`, and how another agent starts an extraction."""

from django.utils.translation import gettext_lazy

from agents.blueprints import Blueprint, ProfileSettings, Template, register, require_enabled
from agents.child_runs import start_child
from agents.run_data import AnswerData, AnswerOptions, Narrowing
from extraction.pipeline.resumption import resume
from extraction.settings import RUN_KIND, ExtractionSettings
from jobs.models import Run
from tables.results.as_html import render_result
from tables.results.as_markdown import as_markdown

BLUEPRINT = "knowledge-extraction"
TEMPLATE = "document-tables"


register(
    Blueprint(
        name=BLUEPRINT,
        title=gettext_lazy("Knowledge extraction agent"),
        description=gettext_lazy(
            "Reads every matching document and answers with a table in which each cell points to its source."
        ),
        settings=ExtractionSettings,
        templates=(Template(TEMPLATE, gettext_lazy("Document tables")),),
        run_kind=RUN_KIND,
        examples=(
            gettext_lazy("Find all invoice lines about hardware on the 2025 invoices from Acme"),
            gettext_lazy("List all line items over 500 EUR with quantity and amount"),
            gettext_lazy("List all invoices with number, date, seller and total"),
            gettext_lazy("List all sections that contain “termination”"),
        ),
        for_new_tenants=False,
        shown_first=True,
        without_model=gettext_lazy(
            "The built-in reader copies tables, labelled fields and sections. To judge a topic such as "
            "“hardware” or to read prose, it needs a model, which an admin can set up."
        ),
        render_result=render_result,
        as_markdown=as_markdown,
        small_talk=False,
        resume=resume,
    )
)


def start_extraction(
    *, parent: Run, request: str, columns: list[str] | None = None, narrowing: Narrowing | None = None
) -> Run:
    """Start an extraction below a locked run, in that run's thread and scope and with its slots.

    Once it has ended, `extraction.pipeline.visible_rows` has its rows and `tables.summary.answer` its words.
    """
    require_enabled(BLUEPRINT)
    above = AnswerData.of(parent)
    shared = {name: above.settings[name] for name in ProfileSettings.model_fields}
    data = AnswerData(
        request=request,
        thread=above.thread,
        profile=above.profile,
        settings=ExtractionSettings.model_validate(shared).model_dump(mode="json"),
        options=AnswerOptions(columns=columns),
        narrowing=narrowing or {},
        shown_in_parent=True,
    )
    return start_child(RUN_KIND, parent=parent, data=data)
