"""What was done to a row or a cell, by whom and when."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column, Plan
from extraction.records import Cell
from tables.results import labels
from tables.results.current_table import CurrentTable
from tables.results.loader import readable_edits
from tables.results.locales import Formats
from tables.results.models import Edit, EditQuerySet
from tables.results.table import EMPTY, Row

Kind = Edit.Kind


@dataclass(frozen=True)
class Event:
    """An edit, or its undoing."""

    edit: Edit
    undoing: bool
    sentence: str

    @property
    def by(self) -> str:
        return self.edit.undone_by if self.undoing else self.edit.by

    @property
    def at(self) -> datetime:
        return self.edit.undone_at if self.undoing and self.edit.undone_at else self.edit.at


def shown_value(cell: Cell, column: Column, formats: Formats) -> str:
    text = labels.value_text(cell, column, formats)
    return f"{text} {cell.currency}" if text and cell.currency else text or "–"


def edits_of(findings: Findings, row: Row | None = None, column: Column | None = None) -> EditQuerySet:
    """Undone ones too. Those of a column include what concerns whole rows."""
    edits = readable_edits(findings)
    if row:
        edits = edits.filter(pk__in=row.edit_ids)
    if column:
        edits = edits.exclude(column__in=[each.name for each in findings.plan.columns if each != column])
    return edits


def as_events(plan: Plan, edits: Iterable[Edit], formats: Formats) -> list[Event]:
    """Oldest first."""
    columns, events = {column.name: column for column in plan.columns}, []
    for edit in edits:
        sentence = _sentence(edit, columns.get(edit.column) or Column(name=edit.column), formats)
        events.append(Event(edit, False, sentence))
        if edit.undone_at:
            events.append(Event(edit, True, _("Undone: %(what)s") % {"what": sentence}))
    return sorted(events, key=lambda event: event.at)


def _sentence(edit: Edit, column: Column, formats: Formats) -> str:
    if edit.kind == Kind.CORRECT:
        words = {
            "column": column.name,
            "value": shown_value(edit.cell, column, formats),
            "read": shown_value(edit.record.cells.get(edit.column, EMPTY), column, formats),
        }
        return _("Corrected “%(column)s” to %(value)s (read as %(read)s).") % words
    if edit.kind == Kind.ASSIGN:
        return (
            _("Assigned the row to %(member)s.") % {"member": edit.text}
            if edit.text
            else _("Unassigned the row.")
        )
    if edit.kind == Kind.COMMENT:
        return _("Commented on “%(column)s”.") % {"column": column.name}
    sentences: dict[str, str] = {
        Kind.LINK: _("Changed which contract this document amends."),
        Kind.CONFIRM: _("Checked the row."),
        Kind.REJECT: _("Rejected the row."),
        Kind.REOPEN: _("Reopened the row."),
        Kind.ADD: _("Added the row."),
    }
    return sentences[edit.kind]


def unplaced_edits(table: CurrentTable) -> EditQuerySet:
    """The decisions that find no row or column in the table as it is now."""
    return readable_edits(table.findings).filter(pk__in=table.unplaced)
