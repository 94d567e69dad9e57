"""Starts an extraction for another agent. The blueprint itself is declared in `tables.blueprint`."""

from agents.blueprints import ProfileSettings, require_enabled
from agents.child_runs import start_child
from agents.run_data import AnswerData, AnswerOptions, Narrowing
from extraction.settings import RUN_KIND, ExtractionSettings
from jobs.models import Run

BLUEPRINT = "knowledge-extraction"
TEMPLATE = "document-tables"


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
