"""The `extract_table` tool, which lets another agent start an extraction as a child run."""

from functools import partial
from typing import Annotated, Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import BaseModel, ConfigDict, Field

from agents.document_tools.access import collection_named
from agents.models import EnabledBlueprint
from agents.progress import describes
from agents.run_data import AnswerData
from agents.tools import Tool, ToolContext, ToolResult, declare
from agents.universal.models import QuerySource
from agents.universal.queries import queries_of
from extraction.blueprint import BLUEPRINT, start_extraction
from extraction.facts import facts_of
from extraction.models import Answer, Entry
from extraction.pipeline.continuation import partly_read
from extraction.pipeline.visible_rows import readable
from extraction.planning.commands import command_in
from extraction.planning.planner import current_extraction, prompt
from extraction.settings import RUN_KIND
from jobs.models import Event, Run
from knowledge.models import Document
from knowledge.scope import Scope
from tables.matching.answers import match_appendix, result_of
from tables.results.loader import load_table
from tables.results.locales import browser_formats
from tables.results.terminal import footnotes, grid_of
from tables.summary.answer import summarise
from tenants.errors import Refusal

NAME = "extract_table"
# The user sees the whole table. The model gets enough of it to go on from.
ROWS_FOR_MODEL = 30
ITEMS_FOR_MODEL = 5


class TableRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    request: str = Field(
        min_length=1,
        max_length=20_000,
        description="Which records are wanted from which documents, in the user's own words and language.",
    )
    collection: str = Field("", description="The collection's technical name. Empty for all.")
    columns: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        default_factory=list, max_length=50, description="Only if the user has named the columns."
    )


def _start(context: ToolContext, wanted: TableRequest) -> ToolResult:
    if context.run is None:
        raise Refusal(_("This tool works only inside an agent's answer."))
    request = wanted.request
    collection = collection_named(context.scope, wanted.collection) if wanted.collection else None
    if command_in(request):
        # Otherwise a model could read part after part, past the limits of one answer.
        if context.run.children.filter(kind=RUN_KIND).exists():
            raise Refusal(prompt("one_part"))
    elif collection:
        request += f" #{collection.name}"
    start = partial(start_extraction, request=request, columns=wanted.columns, narrowing=context.narrowing)
    return ToolResult("", child=lambda run: start(parent=run))


def _collect(context: ToolContext, child: Run) -> ToolResult:
    if child.state == Run.State.FAILED:
        raise Refusal(child.error)
    answer = Answer.objects.get(run=child)
    prose = facts_of(answer).prose
    if match := result_of(child, context.scope):
        text = f"{prose}\n\n{match_appendix(match).markdown}"
        return ToolResult(text, match.document_ids, data={"prose": prose})
    summary = summarise(child, context.scope, most=ITEMS_FOR_MODEL)
    parts = [prose, summary.as_text() if summary else ""]
    if table := load_table(child, context.scope, so_far=False):
        titles, *rows = grid_of(table, browser_formats())
        shown = rows[:ROWS_FOR_MODEL]
        parts.append(prompt("table_shown", shown=str(len(shown)), all=str(len(rows))))
        parts.append("\n".join(" | ".join(line) for line in (titles, *shown)))
        parts += footnotes(table, browser_formats())
    for query in queries_of(child, context.scope):
        shown = query.texts[:ROWS_FOR_MODEL]
        parts.append(prompt("table_shown", shown=str(len(shown)), all=str(len(query.rows))))
        parts += ["\n".join(" | ".join(line) for line in (query.columns or [], *shown)), *query.notes]
    # Includes documents from earlier parts, whose rows or sums this part shows.
    entries = Entry.objects.filter(extraction__answers=answer, answer__isnull=False)
    documents = list(readable(entries, context.scope).values_list("document_id", flat=True))
    documents += context.scope.documents().filter(pk__in=_queried(child)).values_list("pk", flat=True)
    event = {"rows": facts_of(answer).rows}
    return ToolResult("\n\n".join(filter(None, parts)), documents, event, data={"prose": prose})


def _queried(child: Run) -> QuerySet[QuerySource, Any]:
    return QuerySource.objects.filter(query__run=child).values("document_id")


def _steered(run: Run, scope: Scope) -> dict[str, Any] | None:
    """ "Go on" continues a table only directly after one; later it may mean something else."""
    command, extraction = command_in(AnswerData.of(run).request), current_extraction(run)
    if command is None or extraction is None or extraction.thread is None:
        return None
    if command.name and not partly_read(extraction, scope, command.name):
        return None
    before = extraction.thread.messages.exclude(run=run).filter(created_at__lt=run.created_at).last()
    if before and extraction.answers.filter(run__parent=before.run_id).exists():
        return {"request": AnswerData.of(run).request}
    return None


@describes("child_started")
def _describe_start(event: Event, document: Document | None, scope: Scope) -> str | None:
    return _("Starting a table extraction") if event.data["tool"] == NAME else None


EXTRACT_TABLE = declare(
    Tool(
        NAME,
        gettext_noop(
            "Read every matching document and make a complete table of the records asked for, each cell with "
            "its source. Use it whenever all, every, a list, a count or a sum over documents is wanted, since"
            " a search finds only a few. The user is shown the table, with its sums and downloads. To change "
            "the last table (another column, only one year), or for its next part, pass on the user's words. "
            "Do the same to sum, count, group, rank or sort the last table: that is answered exactly, by SQL."
            " It also matches invoices against bank statements, orders or price lists."
        ),
        TableRequest,
        _start,
        lambda event, path: _("The table extraction has ended"),
        offered=True,
        available=lambda: EnabledBlueprint.objects.filter(name=BLUEPRINT).exists(),
        collect=_collect,
        steered=_steered,
    )
)
