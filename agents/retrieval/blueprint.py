"""The blueprint `document-assistant`."""

from django.utils.translation import gettext_lazy

from agents.blueprints import Blueprint, Template, register
from agents.retrieval.passages import basis_of
from agents.retrieval.presentation import as_markdown, render_result
from agents.retrieval.settings import RUN_KIND, AssistantSettings

BLUEPRINT = "document-assistant"
TEMPLATE = "document-answers"

register(
    Blueprint(
        name=BLUEPRINT,
        title=gettext_lazy("Document Assistant"),
        description=gettext_lazy(
            "Answers a question from the documents, with citations that open the passage on its page."
        ),
        settings=AssistantSettings,
        templates=(Template(TEMPLATE, gettext_lazy("Document answers")),),
        run_kind=RUN_KIND,
        examples=(
            gettext_lazy("With what notice can the supply agreement be terminated?"),
            gettext_lazy("How long must confidential information be kept secret?"),
            gettext_lazy("Who is liable for a late delivery?"),
        ),
        without_model=gettext_lazy(
            "You get the best passages for your question. For a written answer, an admin can set up a model."
        ),
        small_talk=False,
        render_result=render_result,
        as_markdown=as_markdown,
        basis=basis_of,
    )
)
