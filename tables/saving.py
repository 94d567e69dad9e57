"""Saves an answer's table, and renames and deletes saved ones."""

from django.db import connection, transaction
from django.utils.translation import gettext as _

from extraction.models import Entry, Extraction
from extraction.pipeline.visible_rows import Findings, readable
from tables.following.attachments import remove_unused_attachments
from tables.following.creation import checked_title, follow_answer, prepare_copies
from tables.following.runs import refresh
from tables.results.access import may_delete, require_role, table_for
from tables.results.changes import changed
from tables.results.edit_upkeep import copy_edits
from tables.results.models import Role, Table
from tenants.audit import audit
from tenants.errors import Conflict, Forbidden
from tenants.models import Member

_COPY_ROWS = """
INSERT INTO extraction_row (tenant_id, entry_id, number, record_data)
SELECT row.tenant_id, pair.copy, row.number, row.record_data
FROM unnest(%s::bigint[], %s::bigint[]) AS pair(original, copy)
JOIN extraction_row row ON row.entry_id = pair.original
ORDER BY pair.copy, row.number
"""


@transaction.atomic
def save_answer(*, actor: Member, findings: Findings, title: str, follow: bool = True) -> Table:
    title, table = checked_title(title), with_copied_rows(findings)
    table.title, table.owner, table.follow = title, actor, follow
    table.save()
    audit(actor, "table.saved", table=table.pk)
    changed(table)
    follow_answer(table, findings)
    return table


def with_copied_rows(findings: Findings) -> Table:
    """For the caller to name and save. At first it is the chat's table, and later a copy of its edits."""
    if not findings.chat_answer.run.ended:
        raise Conflict(_("Wait until the answer has ended, then save its table."))
    table = Table.objects.select_for_update(no_key=True).get(pk=table_for(findings).pk)
    if table.saved:
        table = Table.objects.create()
        copy_edits(findings, table)
    table.thread, table.extraction = None, _copy_of(findings)
    return table


def _copy_of(findings: Findings) -> Extraction:
    original = findings.extraction
    fields = ("request", "plan_data", "references", "collections", "total", "reached")
    extraction = Extraction.objects.create(**{name: getattr(original, name) for name in fields})
    entries = list(readable(original.entries.filter(superseded=False), findings.scope).order_by("pk"))
    originals = [entry.pk for entry in entries]
    for entry in entries:
        entry.id, entry.extraction, entry.answer = None, extraction, None
    Entry.objects.bulk_create(entries, batch_size=1000)
    with connection.cursor() as cursor:
        cursor.execute(_COPY_ROWS, [originals, [entry.pk for entry in entries]])
    prepare_copies(extraction.entries.all())
    return extraction


@transaction.atomic
def update_table(
    *, actor: Member, table: Table, title: str | None = None, follow: bool | None = None
) -> None:
    require_role(actor, table, Role.EDITOR)
    table.title = table.title if title is None else checked_title(title)
    table.follow = table.follow if follow is None else follow
    table.save(update_fields=["title", "follow"])
    audit(actor, "table.updated", table=table.pk, follow=table.follow)
    changed(table, entries=[])
    refresh(table)


@transaction.atomic
def delete_table(*, actor: Member, table: Table) -> None:
    require_role(actor, table, Role.EDITOR)
    if not may_delete(actor, table):
        raise Forbidden(_("Only its owner can delete a table."))
    audit(actor, "table.deleted", table=table.pk)
    # The table goes with it.
    Extraction.objects.filter(pk=table.extraction_id or 0).delete()
    remove_unused_attachments()
