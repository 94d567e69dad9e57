"""Confirms, rejects, corrects and adds rows, and undoes those edits."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column
from extraction.records import Cell, Record
from knowledge.scope import not_available
from tables.results.access import audit_details, table_for
from tables.results.anchors import candidates
from tables.results.changes import changed
from tables.results.loader import readable_edits, rows_by_key
from tables.results.locales import Formats
from tables.results.models import Edit
from tables.results.overlay import own_columns
from tables.results.table import DocumentOutcome, Row
from tables.results.typed_input import entered_cell
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member


def judge_match(*, actor: Member, findings: Findings, row: Row, belongs: bool) -> None:
    if belongs and not (row.uncertain or row.rejected or row.confirmed):
        raise Refusal(_("Only an uncertain row needs to be confirmed."))
    if not (row.confirmed if belongs else row.rejected):
        _edit_row(actor, findings, row, Edit.Kind.CONFIRM if belongs else Edit.Kind.REJECT)


@transaction.atomic
def confirm_rows(*, actor: Member, findings: Findings, keys: Collection[str]) -> None:
    """Those of the rows that are still uncertain."""
    for row in rows_by_key(findings, keys):
        if row.uncertain:
            _edit_row(actor, findings, row, Edit.Kind.CONFIRM)


def correct_cell(
    *, actor: Member, findings: Findings, row: Row, column: Column, text: str, formats: Formats
) -> None:
    """Entering the value that was read counts too: it settles a conflict or an unverified cell."""
    currency = row.cell(column).currency
    if currency is None:
        currency = _usual_currency(findings, row.document, column)
    cell = entered_cell(text, column, formats, currency=currency)
    if not (row.entered(column) and cell == row.cell(column)):
        _edit_row(actor, findings, row, Edit.Kind.CORRECT, column=column.name, cell_data=cell.model_dump())


def typed_cell(
    findings: Findings, document: DocumentOutcome, column: Column, text: str, formats: Formats
) -> Cell:
    return entered_cell(text, column, formats, currency=_usual_currency(findings, document, column))


def add_row(*, actor: Member, findings: Findings, document: DocumentOutcome, cells: dict[str, Cell]) -> Edit:
    if document.status == "skipped":
        raise Refusal(_("This document was skipped, as it does not meet the request. It can have no rows."))
    if all(cell.value is None for cell in cells.values()):
        raise Refusal(_("Fill in at least one value."))
    return _save(actor, findings, document, Edit.Kind.ADD, Record(cells=cells))


@transaction.atomic
def undo(*, actor: Member, findings: Findings, edit_id: int) -> None:
    edit = readable_edits(findings).filter(pk=edit_id).first()
    if edit is None:
        raise not_available(edit_id)
    audit(actor, "table.undone", **audit_details(findings), document=edit.document_id, kind=edit.kind)
    edit.delete()
    changed(edit.table)


def _usual_currency(findings: Findings, document: DocumentOutcome, column: Column) -> str | None:
    """That of the column in this document; else the document's own, if the column holds money at all."""
    if column.type != "number":
        return None
    for record in document.records:
        if column.name in record.cells and record.cells[column.name].currency is not None:
            return record.cells[column.name].currency
    for data in findings.row_set().values_list("record_data", flat=True)[:500]:
        if data["cells"].get(column.name, {}).get("currency") is not None:
            return document.identity.currency or ""
    return None


def _edit_row(actor: Member, findings: Findings, row: Row, kind: str, **fields: Any) -> None:
    if row.added:
        fields["added_row_id"] = row.added.id
    elif row.place.isdigit():
        twins = candidates(row.record, row.document.records, own_columns(findings.plan))
        fields["twin"] = sum(index < int(row.place) for index in twins)
    _save(actor, findings, row.document, kind, row.record, **fields)


@transaction.atomic
def _save(
    actor: Member, findings: Findings, document: DocumentOutcome, kind: str, record: Record, **fields: Any
) -> Edit:
    audit(actor, "table.changed", **audit_details(findings), document=document.document_id, kind=kind)
    edit = Edit.objects.create(
        table=table_for(findings),
        document_id=document.document_id,
        content_id=document.content_id,
        kind=kind,
        record_data=record.model_dump(),
        conditions=[condition.model_dump() for condition in findings.plan.row_conditions],
        by=actor.user.email,
        **fields,
    )
    changed(edit.table, entries=[document.entry_id])
    return edit
