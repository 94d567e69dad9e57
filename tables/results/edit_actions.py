"""Checks, rejects, assigns, corrects and adds rows, comments on cells, and undoes all that."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column, Plan
from extraction.records import Cell, Record
from knowledge.scope import Scope, not_available
from tables.results.access import audit_details, require_role, role_of, table_for
from tables.results.anchors import Anchors
from tables.results.changes import changed
from tables.results.conflicts import require_unchanged
from tables.results.current_values import only_row_of
from tables.results.labels import cell_state
from tables.results.loader import readable_edits, rows_by_key, table_of
from tables.results.locales import Formats, browser_formats
from tables.results.models import Edit, Role, Table
from tables.results.outlines import own_columns, stored_outlines
from tables.results.readings import load_records
from tables.results.table import EMPTY, DocumentOutcome, Row, same_value
from tables.results.typed_input import entered_cell
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member

Kind = Edit.Kind
# By a row's key, the stamp that the person saw.
Stamps = Mapping[str, str] | None
LONGEST_NOTE = 2000


def judge_match(*, actor: Member, findings: Findings, row: Row, belongs: bool) -> None:
    (check_rows if belongs else reject_rows)(actor=actor, findings=findings, keys=[row.key])


@transaction.atomic
def check_rows(
    *, actor: Member, findings: Findings, keys: Collection[str], reason: str = "", stamps: Stamps = None
) -> int:
    """Returns how many rows changed, as do the next four. Among several rows, rejected ones stay rejected."""
    writer = _Writer(actor, findings)
    rows = writer.rows(keys, stamps)
    wanted = [row for row in rows if row.state == "open" or (row.rejected and len(rows) == 1)]
    return len(writer.save(Kind.CONFIRM, wanted, text=_note(reason)))


@transaction.atomic
def reject_rows(
    *, actor: Member, findings: Findings, keys: Collection[str], reason: str = "", stamps: Stamps = None
) -> int:
    writer, reason = _Writer(actor, findings), _note(reason)
    rows = [
        row
        for row in writer.rows(keys, stamps)
        if not row.rejected or reason not in ("", row.rejected.reason)
    ]
    return len(writer.save(Kind.REJECT, rows, text=reason))


@transaction.atomic
def reopen_rows(
    *, actor: Member, findings: Findings, keys: Collection[str], reason: str = "", stamps: Stamps = None
) -> int:
    writer = _Writer(actor, findings)
    rows = [row for row in writer.rows(keys, stamps) if row.confirmed or row.rejected]
    return len(writer.save(Kind.REOPEN, rows, text=_note(reason)))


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
    writer = _Writer(actor, findings)
    rows = writer.rows(keys, stamps)
    if assignee:
        _require_access(assignee, writer.table, rows)
    rows = [row for row in rows if (row.assignee and row.assignee.member_id) != (assignee and assignee.pk)]
    return len(
        writer.save(Kind.ASSIGN, rows, assignee=assignee, text=assignee.user.email if assignee else "")
    )


@transaction.atomic
def accept_proved(*, actor: Member, findings: Findings) -> int:
    """Checks the rows of proved documents, except those that a person has touched or should look at."""
    writer, columns = _Writer(actor, findings), findings.plan.columns
    rows = [
        row
        for row in table_of(findings).rows
        if row.document.check == "proved"
        and not (row.verdict or row.changed or row.uncertain or row.comments)
        and row.place.isdigit()
        and not any(cell_state(row, column) in ("unverified", "conflict") for column in columns)
    ]
    return len(writer.save(Kind.CONFIRM, rows, text=_("Accepted with the rows of proved documents.")))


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
    writer = _Writer(actor, findings)
    if column.formula:
        raise Refusal(_("This column is worked out by its formula. Correct the values that go into it."))
    (row,) = writer.rows([row.key], {row.key: stamp}, formats)
    currency = row.cell(column).currency
    if currency is None:
        currency = _usual_currency(findings, row.document, column)
    cell = entered_cell(text, column, formats, currency=currency)
    if not (row.entered(column) and cell == row.cell(column)):
        data = cell.model_dump()
        writer.save(Kind.CORRECT, [row], whole=column.per_document, column=column.name, cell_data=data)


@transaction.atomic
def add_comment(*, actor: Member, findings: Findings, row: Row, column: Column, text: str) -> Edit:
    writer = _Writer(actor, findings)
    if not (text := _note(text)):
        raise Refusal(_("Write a comment first."))
    return writer.save(Kind.COMMENT, writer.rows([row.key]), column=column.name, text=text)[0]


def typed_cell(
    findings: Findings, document: DocumentOutcome, column: Column, text: str, formats: Formats
) -> Cell:
    return entered_cell(text, column, formats, currency=_usual_currency(findings, document, column))


@transaction.atomic
def add_row(
    *, actor: Member, findings: Findings, document: DocumentOutcome, cells: dict[str, Cell], part: int = 0
) -> Edit:
    """Where the file holds several documents, `part` says which, or else the row's values do."""
    writer = _Writer(actor, findings)
    if document.status == "skipped":
        raise Refusal(_("This document was skipped, as it does not meet the request. It can have no rows."))
    if all(cell.value is None for cell in cells.values()):
        raise Refusal(_("Fill in at least one value."))
    if part and part not in document.parts:
        raise Refusal(_("This file holds no document no. %(part)s.") % {"part": part})
    part = part or _part_named_by(cells, document, findings.plan.columns)
    return writer.save(Kind.ADD, [Row(document, "", Record(cells=cells, part=part), cells)])[0]


@transaction.atomic
def undo(*, actor: Member, findings: Findings, edit_id: int) -> None:
    """The edit stays in the history."""
    writer = _Writer(actor, findings)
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


def _corrected(row: Row, plan: Plan) -> list[str]:
    """The columns whose values corrections may have changed."""
    computed = [column.name for column in plan.columns if column.formula and column.name in row.cells]
    return [*row.corrected, *computed] if row.corrected else []


def _require_access(assignee: Member, table: Table, rows: list[Row]) -> None:
    role, words = role_of(assignee, table), {"member": assignee.user.email}
    if role is None or not role.includes(Role.REVIEWER):
        raise Refusal(
            _("%(member)s may not review this table. Share it with them as a reviewer first.") % words
        )
    documents = {row.document.document_id for row in rows}
    if Scope.for_member(assignee).documents().filter(pk__in=documents).count() < len(documents):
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


class _Writer:
    """A reviewer's turn at a table. The lock lets each change see the one before it."""

    def __init__(self, actor: Member, findings: Findings) -> None:
        self.actor, self.findings = actor, findings
        self.table = Table.objects.select_for_update(no_key=True).get(pk=table_for(findings).pk)
        self.role = require_role(actor, self.table, Role.REVIEWER)

    def rows(self, keys: Collection[str], stamps: Stamps = None, formats: Formats | None = None) -> list[Row]:
        """As they are now. One row that is missing or has changed refuses all."""
        rows = rows_by_key(self.findings, keys)
        if missing := set(keys) - {row.key for row in rows}:
            raise not_available(min(missing))
        for row in rows:
            if stamp := (stamps or {}).get(row.key):
                require_unchanged(self.actor, self.findings, row, stamp, formats or browser_formats())
        return rows

    def save(self, kind: str, rows: list[Row], *, whole: bool = False, **fields: Any) -> list[Edit]:
        """One edit for each row. `whole` says that other rows of its document change too."""
        plan = self.findings.plan
        if not rows:
            return []
        documents = {row.document for row in rows}
        load_records(rows, plan.columns)
        outlines = stored_outlines(self.table, plan, documents)
        own = [column.name for column in own_columns(plan)]
        anchors = cache(lambda document: Anchors(document.records, own))
        fields |= {"table": self.table, "kind": kind, "by": self.actor.user.email, "at": timezone.now()}
        fields["conditions"] = [condition.model_dump() for condition in plan.row_conditions]
        edits = []
        for row in rows:
            edit = Edit(
                document_id=row.document.document_id,
                content_id=row.document.content_id,
                outline_id=outlines[row.document.entry_id],
                record_data=row.record.model_dump(exclude_defaults=True),
                added_row_id=row.added.id if row.added else None,
                **fields,
            )
            if row.place.isdigit():
                edit.number = int(row.place)
                edit.twin = anchors(row.document).twins_before(edit.number)
            if kind == Kind.CONFIRM:
                edit.corrections = {name: row.cells[name].model_dump() for name in _corrected(row, plan)}
            edits.append(edit)
        Edit.objects.bulk_create(edits, batch_size=2000)
        details = {"document": edits[0].document_id} if len(documents) == 1 else {}
        audit(
            self.actor, "table.changed", **audit_details(self.findings), **details, kind=kind, rows=len(rows)
        )
        if whole:
            changed(self.table, entries=[document.entry_id for document in documents])
        else:
            changed(
                self.table,
                keys=[
                    row.key + ("" if row.place else f"e{edit.pk}")
                    for row, edit in zip(rows, edits, strict=True)
                ],
            )
        return edits
