"""What becomes of the values that people typed when their column changes. None is deleted."""

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column, Condition
from extraction.records import Cell, Reason
from tables.results.edit_upkeep import rename_column_in_edits
from tables.results.loader import readable_edits
from tables.results.models import Edit, Table
from tables.results.table import EMPTY
from tenants.models import Member


def _typed_cell(edit: Edit, name: str) -> Cell:
    return edit.cell if edit.kind == Edit.Kind.CORRECT else edit.record.cells.get(name, EMPTY)


def typed_values(table: Table, name: str) -> list[Edit]:
    """The corrections in force, and the added rows, that give the column a value."""
    edits = table.edits.in_force().filter(Q(kind=Edit.Kind.CORRECT, column=name) | Q(kind=Edit.Kind.ADD))
    return [edit for edit in edits if _typed_cell(edit, name).value is not None]


def misfits(table: Table, before: Column, after: Column) -> list[Edit]:
    """A text is not taken for a number or date, since nobody knows in which locale it was typed."""

    def fits(cell: Cell) -> bool:
        if after.choices:
            return cell.value in after.choices
        return after.type == before.type or (after.type == "text" and isinstance(cell.value, str))

    return [edit for edit in typed_values(table, before.name) if not fits(_typed_cell(edit, before.name))]


def count_visible(findings: Findings, edits: list[Edit]) -> int:
    return readable_edits(findings).filter(pk__in=[edit.pk for edit in edits]).count()


def withdraw(actor: Member, table: Table, name: str, edits: list[Edit]) -> None:
    """A correction stays in the history. An added row's cell says what it held."""
    corrections = table.edits.filter(pk__in=[edit.pk for edit in edits], kind=Edit.Kind.CORRECT)
    corrections.update(undone_by=actor.user.email, undone_at=timezone.now())
    for edit in edits:
        if edit.kind == Edit.Kind.ADD:
            reason = Reason(code="withdrawn", subject=str(_typed_cell(edit, name).value))
            edit.record_data["cells"][name] = Cell(reason=reason).model_dump(exclude_defaults=True)
            edit.save(update_fields=["record_data"])


def follow_rename(table: Table, old: str, new: str) -> None:
    rename_column_in_edits(table, old, new)
    # Else a condition on the column would count as one that was added after the edit.
    for data in list(table.edits.exclude(conditions=[]).values_list("conditions", flat=True).distinct()):
        renamed = [Condition.model_validate(each).renamed({old: new}).model_dump() for each in data]
        table.edits.filter(conditions=data).update(conditions=renamed)


def set_aside(actor: Member, table: Table, name: str) -> None:
    """For a removed column. The history lists its edits under another name, so a new column inherits none."""
    table.edits.in_force().filter(column=name).update(undone_by=actor.user.email, undone_at=timezone.now())
    rename_column_in_edits(table, name, _("%(name)s (removed)") % {"name": name})
