"""The review in the side panel: a row's state, a cell's comments and history, the table's history."""

from typing import Any

from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from extraction.plan import Column
from tables.results import labels
from tables.results.access import reviewers_of
from tables.results.current_table import CurrentTable
from tables.results.history import Event, as_events, edits_of, shown_value, unplaced_edits
from tables.results.models import Edit
from tables.results.remarks.records import Decision, Remark
from tables.results.remarks.wording import decision_in_words, history_of
from tables.results.sheets import Sheet
from tables.results.table import Change, Row

MOST_LISTED = 200


def _line(event: Event, sheet: Sheet) -> dict[str, Any]:
    edit, columns = event.edit, sheet.findings.plan.columns
    cells = [(edit.record.cells.get(column.name), column) for column in columns]
    values = [
        shown_value(cell, column, sheet.formats) for cell, column in cells if cell and cell.value is not None
    ]
    # An assignment's text is in its sentence, and a withdrawn comment is not shown again.
    is_hidden = (
        edit.kind == Edit.Kind.ASSIGN or event.undoing or (edit.kind == Edit.Kind.COMMENT and edit.undone_at)
    )
    return {
        "edit": edit,
        "sentence": event.sentence,
        "text": "" if is_hidden else edit.text,
        "signature": labels.signature(Change(edit.pk, event.by, event.at), sheet.formats),
        "values": " · ".join(values),
        "at": event.at,
    }


def _remark_line(remark: Remark, decision: Decision, sheet: Sheet) -> dict[str, Any]:
    assert decision.at
    sentence, meaning = decision_in_words(remark, decision)
    signature = labels.signature(Change(0, decision.by, decision.at), sheet.formats)
    return {"sentence": sentence, "text": meaning, "signature": signature, "at": decision.at}


def _standing_changes(row: Row, column: Column, sheet: Sheet) -> list[tuple[Change, str]]:
    """Those that make the cell and its row what they are now."""
    checked = _("Confirmed by %(who)s.") if row.record.match == "uncertain" else _("Checked by %(who)s.")
    changes = [
        (row.corrected.get(column.name), _("Corrected by %(who)s.")),
        (None if row.reopened else row.confirmed, checked),
        (row.rejected, _("Rejected by %(who)s.")),
        (row.added, _("Added by %(who)s.")),
    ]
    return [
        (change, text % {"who": labels.signature(change, sheet.formats)})
        for change, text in changes
        if change
    ]


def review_context(sheet: Sheet, row: Row, column: Column) -> dict[str, Any]:
    findings, formats = sheet.findings, sheet.formats
    lines = [
        _line(event, sheet) for event in as_events(findings.plan, edits_of(findings, row, column), formats)
    ]
    outdated = row.outdated.get(column.name)
    return {
        "sheet": sheet,
        "row_state": {"open": _("open"), "checked": _("checked"), "rejected": _("rejected")}[row.state],
        "changes": _standing_changes(row, column, sheet),
        "reopened": [
            (each.name, shown_value(checked, each, formats), shown_value(row.cell(each), each, formats))
            for each in findings.plan.columns
            if (checked := row.reopened.get(each.name))
        ],
        "checked_by": row.verdict and labels.signature(row.verdict, formats),
        "outdated": outdated and shown_value(outdated, column, formats),
        "as_read": shown_value(row.original(column), column, formats),
        "history": lines,
        "comments": [line for line in lines if line["edit"].kind == Edit.Kind.COMMENT and line["text"]],
        "reviewers": reviewers_of(sheet.saved) if sheet.saved and sheet.may_review else [],
    }


def history_context(sheet: Sheet) -> dict[str, Any]:
    findings, formats = sheet.findings, sheet.formats
    edits = edits_of(findings).select_related("document")
    latest = edits.order_by(Coalesce("undone_at", "at").desc(), "-pk")[:MOST_LISTED]
    current = CurrentTable(findings)
    unplaced, decided = unplaced_edits(current).select_related("document"), history_of(current.remarks)
    lines = [_line(event, sheet) for event in as_events(findings.plan, latest, formats)]
    lines += [_remark_line(*each, sheet) for each in decided[-MOST_LISTED:]]
    return {
        "sheet": sheet,
        "unplaced": [
            _line(event, sheet) for event in as_events(findings.plan, unplaced[:MOST_LISTED], formats)
        ],
        "more_unplaced": max(0, unplaced.count() - MOST_LISTED),
        "history": sorted(lines, key=lambda line: line["at"])[::-1],
        "older": sum(max(0, count - MOST_LISTED) for count in (edits.count(), len(decided))),
    }
