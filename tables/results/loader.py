"""Loads a table's current rows as objects: all of them, one document's, or some by their keys."""

from collections.abc import Collection

from django.utils.translation import ngettext

from extraction.pipeline.visible_rows import Findings, findings_of
from jobs.models import Run
from knowledge.scope import Scope, not_available
from tables.results.access import table_for
from tables.results.current_table import CurrentTable
from tables.results.models import Edit, EditQuerySet
from tables.results.row_values import positions_by_entry
from tables.results.selection import Selection
from tables.results.table import DocumentOutcome, ResultTable, Row
from tables.summary.answer import summarise


def load_table(run: Run, scope: Scope, *, so_far: bool = True) -> ResultTable | None:
    """With usage and the summary's sentences. None if the answer has no table."""
    findings = findings_of(run.pk, scope, so_far=so_far)
    return whole_table(findings) if findings else None


def whole_table(findings: Findings) -> ResultTable:
    table = table_of(findings)
    table.usage = usage_in(findings)
    table.remarks[:0] = summary_remarks(findings)
    return table


def usage_in(findings: Findings) -> dict[str, int]:
    usage = findings.usage()
    return {name: getattr(usage, name) for name in ("calls", "input_tokens", "output_tokens")}


def summary_remarks(findings: Findings) -> list[str]:
    if findings.answer is None:
        return []
    # The last answer knows how far the extraction has come.
    answer = findings.extraction.answers.latest("pk") if findings.so_far else findings.answer
    summary = summarise(answer.run, findings.scope, counts=False)
    return summary.remarks if summary else []


def table_remarks(found: Selection) -> list[str]:
    if not (lost := len(found.table.unplaced)):
        return found.remarks
    text = ngettext(
        "%(count)s decision no longer finds its row or column. The table's history lists it.",
        "%(count)s decisions no longer find their row or column. The table's history lists them.",
        lost,
    )
    return [text % {"count": lost}, *found.remarks]


def table_of(findings: Findings, *, for_page: bool = False) -> ResultTable:
    """All in memory. Pages and files of a table of any size come from `paging` and `exports`."""
    current = CurrentTable(findings, live=for_page)
    found, documents = Selection(current), current.documents(current.files)
    table = ResultTable(findings.plan.columns, [], request=findings.extraction.request)
    # They already know which others they repeat, also in other answers.
    table.documents, table.invoice_remarks = list(documents.values()), current.remarks
    table.rows = [row for places in found.batches() for row in current.rows(places, documents)]
    table.remarks, table.rank_remarks = list(table_remarks(found)), found.remarks
    return table


def find_document(findings: Findings, entry_id: int) -> DocumentOutcome:
    """From any answer of the extraction."""
    for document in CurrentTable(findings, only={entry_id}).iter_documents():
        return document
    raise not_available(entry_id)


def find_row(findings: Findings, entry_id: int, place: str) -> Row:
    for row in rows_by_key(findings, [f"{entry_id}-{place}"]):
        return row
    raise not_available(f"{entry_id}-{place}")


def rows_by_key(findings: Findings, keys: Collection[str]) -> list[Row]:
    """Omits rows that were deleted or that the viewer may not read."""
    positions = positions_by_entry(keys)
    current = CurrentTable(findings, only=positions.keys())
    return current.rows([(file.stored, each) for file in current.files for each in positions[file.entry_id]])


def readable_edits(findings: Findings) -> EditQuerySet:
    edits = Edit.objects.filter(table=table_for(findings))
    return edits.filter(document__in=findings.scope.documents().values("pk")).order_by("pk")
