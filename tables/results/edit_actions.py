"""Checks, rejects, assigns, corrects and adds rows, comments on cells, and undoes all that."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings, readable
from extraction.plan import Column
from extraction.records import Cell, Record
from knowledge.scope import Scope, not_available
from tables.results.access import audit_details, role_of
from tables.results.changes import changed
from tables.results.current_updates import only_row_of
from tables.results.edit_writer import EditWriter, Stamps
from tables.results.labels import cell_state
from tables.results.loader import readable_edits
from tables.results.locales import Formats, browser_formats
from tables.results.models import Edit, Role, Table
from tables.results.paging import keys_of
from tables.results.row_values import positions_by_entry
from tables.results.sort_filter import Arrangement
from tables.results.table import EMPTY, DocumentOutcome, Row, same_value
from tables.results.typed_input import entered_cell
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member

Kind = Edit.Kind
LONGEST_NOTE = 2000


@transaction.atomic
def check_rows(
    *, actor: Member, findings: Findings, keys: Collection[str], reason: str = "", stamps: Stamps = None
) -> int:
    """Returns how many rows changed, as do the next four. Among several rows, rejected ones stay rejected."""
    writer, states = EditWriter(actor, findings), ("open", "rejected") if len(keys) == 1 else ("open",)
    rows = (row for row in writer.rows(keys, stamps) if row.state in states)
    return writer.save_all(Kind.CONFIRM, rows, text=_note(reason))


@transaction.atomic
def reject_rows(
    *, actor: Member, findings: Findings, keys: Collection[str], reason: str = "", stamps: Stamps = None
) -> int:
    writer, reason = EditWriter(actor, findings), _note(reason)
    rows = (
        row
        for row in writer.rows(keys, stamps)
        if not row.rejected or reason not in ("", row.rejected.reason)
    )
    return writer.save_all(Kind.REJECT, rows, text=reason)


@transaction.atomic
def reopen_rows(
    *, actor: Member, findings: Findings, keys: Collection[str], reason: str = "", stamps: Stamps = None
) -> int:
    writer = EditWriter(actor, findings)
    rows = (row for row in writer.rows(keys, stamps) if row.confirmed or row.rejected)
    return writer.save_all(Kind.REOPEN, rows, text=_note(reason))


@transaction.atomic
def assign_rows(
    *,
    actor: Member,
    findings: Findings,
    keys: Collection[str],
    assignee: Member | None,
    stamps: Stamps = None,
) -> int:
    """To a member who may review them, or to nobody."""
    writer = EditWriter(actor, findings)
    if assignee:
        _require_access(assignee, writer.table, findings, keys)
    wanted = assignee and assignee.pk
    rows = (row for row in writer.rows(keys, stamps) if (row.assignee and row.assignee.member_id) != wanted)
    return writer.save_all(
        Kind.ASSIGN, rows, assignee_id=wanted, text=assignee.user.email if assignee else ""
    )


@transaction.atomic
def accept_proved(*, actor: Member, findings: Findings) -> int:
    """Checks the rows of proved documents, except those that a person has touched or should look at."""
    writer, columns = EditWriter(actor, findings), findings.plan.columns
    rows = (
        row
        for row in writer.rows(keys_of(findings, Arrangement(only="open"), browser_formats()))
        if row.document.check == "proved"
        and not (row.verdict or row.changed or row.uncertain or row.comments or row.warnings)
        and row.place.isdigit()
        and not any(cell_state(row, column) in ("unverified", "conflict") for column in columns)
    )
    return writer.save_all(Kind.CONFIRM, rows, text=_("Accepted with the rows of proved documents."))


@transaction.atomic
def correct_cell(
    *,
    actor: Member,
    findings: Findings,
    row: Row,
    column: Column,
    text: str,
    formats: Formats,
    stamp: str = "",
) -> None:
    """Entering the value that was read counts too: it settles a conflict or an unverified cell."""
    writer = EditWriter(actor, findings)
    (row,) = writer.rows([row.key], {row.key: stamp}, formats)
    currency = row.cell(column).currency
    if currency is None:
        currency = _usual_currency(findings, row.document, column)
    cell = entered_cell(text, column, formats, currency=currency)
    if not (row.entered(column) and cell == row.cell(column)):
        data = cell.model_dump()
        writer.save(Kind.CORRECT, row, whole=column.per_document, column=column.name, cell_data=data)


@transaction.atomic
def add_comment(*, actor: Member, findings: Findings, row: Row, column: Column, text: str) -> Edit:
    writer = EditWriter(actor, findings)
    if not (text := _note(text)):
        raise Refusal(_("Write a comment first."))
    (row,) = writer.rows([row.key])
    return writer.save(Kind.COMMENT, row, column=column.name, text=text)


def typed_cell(
    findings: Findings, document: DocumentOutcome, column: Column, text: str, formats: Formats
) -> Cell:
    return entered_cell(text, column, formats, currency=_usual_currency(findings, document, column))


@transaction.atomic
def add_row(
    *, actor: Member, findings: Findings, document: DocumentOutcome, cells: dict[str, Cell], part: int = 0
) -> Edit:
    """Where the file holds several documents, `part` says which, or else the row's values do."""
    writer = EditWriter(actor, findings)
    if document.status == "skipped":
        raise Refusal(_("This document was skipped, as it does not meet the request. It can have no rows."))
    if all(cell.value is None for cell in cells.values()):
        raise Refusal(_("Fill in at least one value."))
    if part and part not in document.parts:
        raise Refusal(_("This file holds no document no. %(part)s.") % {"part": part})
    part = part or _part_named_by(cells, document, findings.plan.columns)
    return writer.save(Kind.ADD, Row(document, "", Record(cells=cells, part=part), cells))


@transaction.atomic
def undo(*, actor: Member, findings: Findings, edit_id: int) -> None:
    """The edit stays in the history."""
    writer = EditWriter(actor, findings)
    edit = readable_edits(findings).in_force().filter(pk=edit_id).first()
    if edit is None:
        raise not_available(edit_id)
    if edit.kind == Kind.COMMENT and edit.by != actor.user.email and writer.role != Role.EDITOR:
        raise Forbidden(_("Only its author or an editor can withdraw a comment."))
    audit(actor, "table.undone", **audit_details(findings), document=edit.document_id, kind=edit.kind)
    edit.undone_by, edit.undone_at = actor.user.email, timezone.now()
    edit.save(update_fields=["undone_by", "undone_at"])
    entries = findings.extraction.entries.filter(content__in=[edit.content_id, edit.document.content_id])
    ids = list(entries.values_list("pk", flat=True))
    if len(ids) == 1 and (key := only_row_of(ids[0], edit)):
        changed(writer.table, keys=[key])
    else:
        changed(writer.table, entries=ids)


def _note(text: str) -> str:
    text = text.replace("\x00", "").replace("\r\n", "\n").strip()
    if len(text) > LONGEST_NOTE:
        raise Refusal(
            _("A reason or comment may have at most %(limit)s characters.") % {"limit": LONGEST_NOTE}
        )
    return text


def _require_access(assignee: Member, table: Table, findings: Findings, keys: Collection[str]) -> None:
    role, words = role_of(assignee, table), {"member": assignee.user.email}
    if role is None or not role.includes(Role.REVIEWER):
        raise Refusal(
            _("%(member)s may not review this table. Share it with them as a reviewer first.") % words
        )
    entries = readable(findings.extraction.entries.filter(pk__in=positions_by_entry(keys)), findings.scope)
    if entries.exclude(document__in=Scope.for_member(assignee).documents().values("pk")).exists():
        raise Refusal(_("%(member)s may not read the documents of all these rows.") % words)


def _part_named_by(cells: dict[str, Cell], document: DocumentOutcome, columns: list[Column]) -> int:
    """The only part that has the typed values of the whole document, such as its number; else 0."""
    typed_in = [
        each for each in columns if each.per_document and cells.get(each.name, EMPTY).value is not None
    ]
    parts = {
        record.part
        for record in (document.records if typed_in and document.parts else [])
        if all(same_value(cells[each.name], record.cells.get(each.name, EMPTY), each) for each in typed_in)
    }
    return parts.pop() if len(parts) == 1 else 0


def _usual_currency(findings: Findings, document: DocumentOutcome, column: Column) -> str | None:
    """That of the column in this document; else the document's own, if the column holds money at all."""
    if column.type != "number":
        return None
    for record in document.records[:500]:
        if column.name in record.cells and record.cells[column.name].currency is not None:
            return record.cells[column.name].currency
    for data in findings.row_set().values_list("record_data", flat=True)[:500]:
        if data["cells"].get(column.name, {}).get("currency") is not None:
            return document.identity.currency or ""
    return None
