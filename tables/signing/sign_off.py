"""Freezes what an editor sees of a table as its next version."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from tables.following.status import pending
from tables.results.access import OpenTable, open_table
from tables.results.changes import changed
from tables.results.current_table import CurrentTable, Span, array
from tables.results.current_values import version_of
from tables.results.models import Edit, Role, Table
from tables.results.row_order import rows_of, span_params
from tables.results.row_values import CHECKED, REJECTED, changes_of, position_of
from tables.results.selection import Selection
from tables.signing.models import Version
from tenants.audit import audit
from tenants.errors import Conflict
from tenants.models import Member

_HOLD = """
SELECT id FROM knowledge_{0} WHERE id IN (SELECT {0}_id FROM extraction_entry WHERE extraction_id = %s)
ORDER BY id FOR KEY SHARE
"""
# Each step goes through an index, whatever the planner believes about new rows.
_SIGNED = """
LATERAL (SELECT entry_id FROM results_currentdocument WHERE id = {} OFFSET 0) own
CROSS JOIN LATERAL (
    SELECT id FROM signing_signedfile WHERE version_id = %(version)s AND entry_id = own.entry_id OFFSET 0
) signed
"""
_COPY_FILES = """
INSERT INTO signing_signedfile (tenant_id, version_id, document_id, path, sha256, file, entry_id, content_id,
    collection_id, collection_title, state, reason, partial, reading_data, row_count, is_new, unjudged,
    outcome, notes, invoices, nested, unplaced)
SELECT %(tenant)s, %(version)s, copy.* FROM unnest(%(all)s::bigint[]) stored CROSS JOIN LATERAL (
    SELECT d.id, d.path, c.sha256, c.file, e.id, c.id, d.collection_id, l.title, e.state, e.reason, e.partial,
        e.reading_data, e.row_count, e.is_new, e.unjudged, s.outcome, s.notes, s.invoices, s.nested,
        s.unplaced
    FROM results_currentdocument s
    CROSS JOIN LATERAL (SELECT * FROM extraction_entry WHERE id = s.entry_id OFFSET 0) e
    CROSS JOIN LATERAL (SELECT * FROM knowledge_document WHERE id = e.document_id OFFSET 0) d
    CROSS JOIN LATERAL (SELECT * FROM knowledge_content WHERE id = e.content_id OFFSET 0) c
    CROSS JOIN LATERAL (SELECT * FROM knowledge_collection WHERE id = d.collection_id OFFSET 0) l
    WHERE s.id = stored OFFSET 0
) copy
"""
_COPY_LOANS = f"""
INSERT INTO signing_signedloan (tenant_id, borrower_id, lender_id)
SELECT %(tenant)s, signed.id, loan.lender_id
FROM results_loan loan CROSS JOIN {_SIGNED.format("loan.borrower_id")}
WHERE loan.borrower_id = ANY(%(all)s::bigint[])
"""
_FIELDS = "position, flags, part, assignee, units, amounts, rank, sorts, words, starts, part_of"
_COPY_ROWS = f"""
INSERT INTO signing_signedrow (tenant_id, document_id, record_data, changes, {_FIELDS})
SELECT %(tenant)s, signed.id, {{record}}, {{changes}}, {_FIELDS}
FROM {{rows}} CROSS JOIN {_SIGNED.format("span.file")}
LEFT JOIN LATERAL (
    SELECT record_data FROM extraction_row WHERE entry_id = own.entry_id AND number = stored.position OFFSET 0
) read ON true
"""
_COPY_EDITS = f"""
INSERT INTO signing_signededit (tenant_id, version_id, document_id, edit_id, kind, "column", record_data,
    cell_data, text, by, at, undone_by, undone_at)
SELECT tenant_id, %(version)s, document_id, id, kind, "column",
    CASE WHEN kind = '{Edit.Kind.CORRECT}' THEN record_data END, cell_data, text, by, at, undone_by, undone_at
FROM results_edit WHERE table_id = %(table)s AND document_id IN (
    SELECT unnest(%(documents)s::bigint[])
    UNION SELECT lender_id FROM results_loan WHERE borrower_id = ANY(%(all)s::bigint[])
)
"""
# The given items follow the spans. Each has a row's computed cells, and its changes with them.
_WITH_COMPUTED = {
    "record": "jsonb_set(record_data, '{cells}', "
    "coalesce(record_data -> 'cells', '{}') || (%(given)s::jsonb -> (turn::int - 1) -> 0))",
    "changes": "nullif(%(given)s::jsonb -> (turn::int - 1) -> 1, 'null')",
}


@dataclass(frozen=True)
class Counts:
    rows: int
    checked: int
    rejected: int

    @property
    def unchecked(self) -> int:
        return self.rows - self.checked - self.rejected


def counts_of(found: Selection) -> Counts:
    return Counts(found.count(), found.count(CHECKED), found.count(REJECTED))


@dataclass(frozen=True)
class Proposal:
    """What the member would sign now."""

    found: Selection
    pending: int
    # Differs after any change to it.
    stamp: str


def proposal_of(opened: OpenTable) -> Proposal:
    current = CurrentTable(opened.findings)
    # Rights, deletions, moves and the date in a formula change the rows without a new revision.
    files = [(file.stored, file.path) for file in current.files]
    state = repr((opened.table.revision, version_of(current.plan), files))
    stamp = hashlib.sha256(state.encode(errors="replace")).hexdigest()[:32]
    return Proposal(Selection(current), pending(opened.findings), stamp)


@transaction.atomic
def sign_off(
    *, actor: Member, table: Table, stamp: str | None = None, revision: int | None = None
) -> Version:
    """`stamp` is that of the proposal that the actor saw, and `revision` that of the rows on their page."""
    with connection.cursor() as cursor:
        # In the order of a deletion, which then either waits and removes its part of the copy, or has ended.
        for model in ("document", "content"):
            cursor.execute(_HOLD.format(model), [table.extraction_id])
    list(Table.objects.select_for_update(no_key=True).filter(pk=table.pk).values("pk"))
    opened = open_table(actor, table.pk, needs=Role.EDITOR)
    proposal, table = proposal_of(opened), opened.table
    if stamp not in (None, proposal.stamp) or revision not in (None, table.revision):
        raise Conflict(_("The table has changed in the meantime, so nothing was signed. Look at it again."))
    found = proposal.found
    if not found.table.files:
        raise Conflict(_("There is nothing to sign yet: no document that you may read has been read."))
    version = table.versions.create(
        number=(table.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        title=table.title,
        plan_data=opened.findings.extraction.plan_data,
        by=actor.user.email,
        file_count=len(found.table.files),
        documents_waited=bool(proposal.pending),
    )
    _copy(found, version)
    audit(actor, "table.signed", table=table.pk, version=version.number)
    changed(table, entries=[])
    return version


def _copy(found: Selection, version: Version) -> None:
    files, rows = found.table.files, rows_of(found.table)
    params = {"tenant": version.tenant_id, "table": version.table_id, "version": version.pk}
    lists = {"all": array(file.stored for file in files), "documents": array(f.document_id for f in files)}
    with connection.cursor() as cursor:
        for sql in (_COPY_FILES, _COPY_LOANS, _COPY_EDITS):
            cursor.execute(sql, params | lists)
        if names := [column.name for column in version.plan.columns if column.formula]:
            for batch in _computed(found, names):
                cursor.execute(_COPY_ROWS.format(rows=rows, **_WITH_COMPUTED), params | batch)
        else:
            sql = _COPY_ROWS.format(rows=rows, record="record_data", changes="changes")
            cursor.execute(sql, params | span_params(found.spans))


def _computed(found: Selection, names: list[str]) -> Iterator[dict[str, str]]:
    """The current table works them out when it is shown, which may give another result on another day."""
    files = {file.entry_id: file for file in found.table.files}
    for places in found.batches():
        spans, given = [], []
        for row in found.table.rows(places):
            spans.append(Span(files[row.document.entry_id], position_of(row.place), position_of(row.place)))
            cells = {name: row.record.cells[name].model_dump(exclude_defaults=True) for name in names}
            given.append((cells, changes_of(row)))
        yield span_params(spans) | {"given": json.dumps(given)}
