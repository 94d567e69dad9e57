"""An answer's table, sums and summary as Markdown, with a link from each row to its source."""

from django.urls import reverse
from django.utils.translation import gettext as _

from agents import markdown
from agents.blueprints import Appendix
from agents.markdown import blocks, escaped, link
from agents.models import Message
from agents.run_data import AnswerData
from agents.universal.presentation import query_markdown
from agents.universal.queries import queries_of
from extraction.pipeline.entries import waiting_entries
from extraction.pipeline.visible_rows import findings_of
from jobs.models import Run
from knowledge.scope import Scope
from knowledge.viewer.html import viewer_url
from tables.results.as_json import as_json
from tables.results.loader import load_table
from tables.results.locales import browser_formats
from tables.results.markup import is_numeric
from tables.results.sums import sums_of
from tables.results.table import ResultTable, Row
from tables.results.terminal import footnotes, grid_of
from tables.summary.answer import Summary, summarise
from tables.summary.checks import CheckLine
from tables.summary.lists import SummaryItem, SummaryList

# External chat clients cannot collapse a list. The JSON and the downloads name every document.
MOST_ITEMS = 20
MOST_SPANS = 6


def as_markdown(message: Message, scope: Scope) -> Appendix:
    return appendix_of(message.run, scope)


def appendix_of(run: Run, scope: Scope) -> Appendix:
    """For any run of an extraction, also one below another agent's."""
    if queries := queries_of(run, scope):
        return Appendix(
            blocks(*map(query_markdown, queries)), {"queries": [each.as_json() for each in queries]}
        )
    table = load_table(run, scope, so_far=False)
    summary = summarise(run, scope, most=MOST_ITEMS) or Summary()
    if table is None:
        return Appendix(_summary(summary))
    notes = footnotes(table, browser_formats())
    if sums_of(table, table.rows).sums and _is_part(run, scope, table):
        notes.append(_("The sums cover only the rows of this answer."))
    rows = (_rows(table), _list(notes)) if table.kept_rows else ()
    text = blocks(_checks(summary.checks), *rows, _summary(summary), _downloads(run))
    return Appendix(text, {"table": as_json(table)})


def _is_part(run: Run, scope: Scope, table: ResultTable) -> bool:
    whole = findings_of(run.pk, scope, so_far=True)
    assert whole is not None
    shown = sum(row.place.isdigit() for row in table.rows)
    return whole.row_set().count() > shown or waiting_entries(whole.extraction).exists()


def _rows(table: ResultTable) -> str:
    titles, *lines = grid_of(table, browser_formats())
    rows = (
        [*map(escaped, line[:-1]), link(line[-1], _source(row, table))]
        for row, line in zip(table.kept_rows, lines, strict=True)
    )
    right = {index for index, column in enumerate(table.columns) if is_numeric(column)}
    return markdown.table([escaped(title) for title in titles], rows, right=right)


def _source(row: Row, table: ResultTable) -> str:
    """It opens at the row itself, not at the document's date or number."""
    columns = sorted(table.columns, key=lambda column: column.per_document)
    spans = [span for column in columns for span in row.cell(column).spans]
    return viewer_url(row.document.document_id, spans[:MOST_SPANS])


def _list(lines: list[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _checks(line: CheckLine) -> str:
    parts = [escaped(line.settled), line.to_review and link(line.to_review, line.url)]
    return f"**{', '.join(filter(None, parts))}**" if any(parts) else ""


def _summary(summary: Summary) -> str:
    return blocks(
        summary.counts and f"**{escaped(summary.counts)}**",
        escaped(" ".join(summary.remarks)),
        *map(_listing, summary.lists),
        markdown.offers(offer.message for offer in summary.offers),
    )


def _listing(listing: SummaryList) -> str:
    more = [f"- … (+{listing.more})"] if listing.more else []
    return "\n".join([f"{escaped(listing.title)} ({listing.count}):", *map(_item, listing.items), *more])


def _item(item: SummaryItem) -> str:
    name = link(item.text, item.url) if item.url else escaped(item.text)
    return f"- {name}: {escaped(item.detail)}" if item.detail else f"- {name}"


def _downloads(run: Run) -> str:
    forms = {"xlsx": "Excel", "csv": "CSV", "json": "JSON"}
    links = [link(name, reverse("results:download", args=[run.pk, form])) for form, name in forms.items()]
    thread = link(_("Open in Auslese"), reverse("chat:thread", args=[AnswerData.of(run).thread]))
    return " · ".join([thread, *links])
