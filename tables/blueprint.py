"""The blueprint `knowledge-extraction`, whose answers are tables."""

from django.utils.translation import gettext_lazy

from agents.blueprints import Appendix, Blueprint, Template, register
from agents.models import Message
from extraction.blueprint import BLUEPRINT, TEMPLATE
from extraction.pipeline.resumption import resume
from extraction.settings import RUN_KIND, ExtractionSettings
from knowledge.scope import Scope
from tables.duplicates import remarked_findings, remarks_appendix, render_remarks
from tables.matching.answers import match_appendix, render_match, result_of
from tables.results import as_html, as_markdown
from tables.results.locales import browser_formats


def _render(message: Message, scope: Scope) -> str:
    if findings := remarked_findings(message.run, scope):
        return render_remarks(message, findings)
    match = result_of(message.run, scope)
    return render_match(match, browser_formats()) if match else as_html.render_result(message, scope)


def _as_markdown(message: Message, scope: Scope) -> Appendix:
    if findings := remarked_findings(message.run, scope):
        return remarks_appendix(findings)
    match = result_of(message.run, scope)
    return match_appendix(match) if match else as_markdown.as_markdown(message, scope)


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
        render_result=_render,
        as_markdown=_as_markdown,
        small_talk=False,
        resume=resume,
    )
)
