"""What the side panel shows for a cell: its source, and what can be done with it and its row."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column
from extraction.records import Cell
from knowledge.viewer.html import render_viewer
from tables.results import labels
from tables.results.access import table_for
from tables.results.derivations import derivation_of, input_spans
from tables.results.locales import Formats
from tables.results.provenance import word_layout
from tables.results.reasons import reason_text, steps_text
from tables.results.source_choices import can_choose
from tables.results.table import Row
from tables.results.typed_input import example


def _explanation(state: str, cell: Cell, is_amended: bool) -> str:
    if is_amended:
        return (
            _("An amendment may change this value. Compare the two sources.") if state == "unverified" else ""
        )
    if cell.reason:
        return reason_text(cell)
    if cell.computed:
        return _("A value that goes into it is unverified. Check that one.") if state == "unverified" else ""
    if state == "unverified" and cell.basis == "derived":
        return _("Not all quotes that this value rests on were found in the document. Check it.")
    return {
        "derived": _("This value is not printed. It follows from these quotes."),
        "absent": _("Nothing on this was found in the document, so there is no quote."),
        "empty": _("No value was found for this cell."),
        "unverified": _("This value was not found in its place in the document. Check it."),
        "redacted": _("The document blacks this value out."),
        "conflict": _("The document gives different values. Save the right one as a correction."),
    }.get(state, "")


def input_of(column: Column, text: str, formats: Formats) -> dict[str, Any]:
    return {"column": column, "text": text, "example": example(column, formats)}


def _as_input(cell: Cell, column: Column, formats: Formats) -> str:
    if isinstance(cell.value, bool):
        return str(cell.value).lower()
    return "" if cell.value is None else labels.value_text(cell, column, formats)


def cell_context(
    findings: Findings, row: Row, column: Column, formats: Formats, source: str = ""
) -> dict[str, Any]:
    """`source` says which of an amended cell's values the viewer shows, from 0; else it is the last."""
    cell, read, state = row.cell(column), row.original(column), labels.cell_state(row, column)
    spans = [span for each in (read, *read.conflicts) for span in each.spans]
    spans += input_spans(findings.plan.columns, row, column) if column.formula else []
    # A cell without a source span of its own opens at its row, with no highlight.
    own_first = sorted(findings.plan.columns, key=lambda each: each.per_document)
    nearby = [span for each in own_first for span in row.original(each).spans]
    document, amended = findings.scope.document(row.document.document_id), row.amended.get(column.name, [])
    viewed = next((at for at in range(len(amended)) if str(at) == source), len(amended))
    if viewed:
        document = findings.scope.document(amended[viewed - 1].by.document_id)
        spans, nearby = amended[viewed - 1].cell.spans, []

    def described(each: Cell) -> dict[str, Any]:
        return {"cell": each, "text": labels.value_text(each, column, formats)}

    layouts = row.document.layouts if row.place.isdigit() else []
    sources = word_layout(layouts[row.record.layout], findings.plan.columns) if layouts else {}
    sources_url = ""
    if can_choose(findings, row, column):
        place = [row.document.entry_id, row.place, findings.plan.columns.index(column)]
        if findings.answer:
            sources_url = reverse("results:sources", args=[findings.answer.run_id, *place])
        else:
            sources_url = reverse("tables:sources", args=[table_for(findings).pk, *place])
    return {
        "sources": list(sources.items()),
        "source": sources.get(column.name, ""),
        "sources_url": sources_url,
        "derivation": derivation_of(findings.plan.columns, row.cells, column, formats),
        "steps": steps_text(cell),
        "viewed": viewed,
        "row": row,
        "column": column,
        "shown": described(cell),
        "read": described(read),
        "corrected": column.name in row.corrected,
        "conflicts": [described(each) for each in read.conflicts],
        "state": state,
        "state_name": labels.state_names()[state],
        "explanation": "" if column.name in row.outdated else _explanation(state, cell, bool(amended)),
        "remarks": [*labels.document_remarks(row.document, row.part), *row.document.notes],
        "check_name": labels.check_text(row.document),
        "input": input_of(column, _as_input(cell, column, formats), formats),
        "for_all_rows": column.per_document and len(row.document.records) > 1,
        "viewer": render_viewer(document, spans, at=None if spans or not nearby else nearby[0][0]),
    }
