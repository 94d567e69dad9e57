"""Stores edits for one row or for a hundred thousand, in batches and under the table's lock."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from django.db import connection
from django.utils import timezone
from pydantic_core import to_json

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Plan
from knowledge.scope import not_available
from tables.results.access import audit_details, require_role, table_for
from tables.results.changes import changed
from tables.results.conflicts import require_unchanged
from tables.results.loader import rows_by_key
from tables.results.locales import Formats, browser_formats
from tables.results.models import Edit, Role, Table
from tables.results.outlines import stored_outlines
from tables.results.table import Row
from tenants.audit import audit
from tenants.long_work import working_through
from tenants.models import Member

# By a row's key, the stamp that the person saw.
Stamps = Mapping[str, str] | None
BATCH = 5000
# `bulk_create` takes about as long as all the rest of a decision.
_INSERT = """
INSERT INTO results_edit ({names})
SELECT {names} FROM jsonb_populate_recordset(NULL::results_edit, %s) RETURNING id
"""


def _corrections(row: Row, plan: Plan) -> dict[str, Any]:
    """The cells that were corrected, and those that may be computed from them."""
    computed = [column.name for column in plan.columns if column.formula and row.corrected]
    # They could give an amendment's values away.
    computed = [] if row.amended else computed
    return {name: row.cells[name].model_dump() for name in (*row.corrected, *computed) if name in row.cells}


class EditWriter:
    """A reviewer's turn at a table. Use it in a transaction: the lock lets each change see the one before."""

    def __init__(self, actor: Member, findings: Findings) -> None:
        self.actor, self.findings = actor, findings
        self.table = Table.objects.select_for_update(no_key=True).get(pk=table_for(findings).pk)
        self.role = require_role(actor, self.table, Role.REVIEWER)
        self.at = timezone.now()

    def rows(
        self, keys: Collection[str], stamps: Stamps = None, formats: Formats | None = None
    ) -> Iterator[Row]:
        """As they are now. A row that is missing or has changed raises an error, which refuses all."""
        # A document's rows stay together, in their order.
        ordered = sorted(set(keys), key=lambda key: (key.partition("-")[0], len(key), key))
        for first in range(0, len(ordered), BATCH):
            batch = ordered[first : first + BATCH]
            rows = rows_by_key(self.findings, batch)
            if missing := set(batch) - {row.key for row in rows}:
                raise not_available(min(missing))
            for row in rows:
                if stamp := (stamps or {}).get(row.key):
                    require_unchanged(self.actor, self.findings, row, stamp, formats or browser_formats())
                yield row

    def save(self, kind: str, row: Row, *, whole: bool = False, **fields: Any) -> Edit:
        """`whole` says that other rows of its document change too."""
        edit = Edit.objects.get(pk=self._create(kind, [row], fields)[0])
        self._audit(kind, {edit.document_id}, 1)
        if whole:
            changed(self.table, entries=[row.document.entry_id])
        else:
            changed(self.table, keys=[row.key if row.place else f"{row.key}e{edit.pk}"])
        return edit

    def save_all(self, kind: str, rows: Iterator[Row], **fields: Any) -> int:
        """One edit for each row. Returns how many."""
        count, documents = 0, set[int]()
        while batch := list(islice(rows, BATCH)):
            self._create(kind, batch, fields)
            documents.update(row.document.document_id for row in batch)
            changed(self.table, keys=[row.key for row in batch])
            count += len(batch)
        if count:
            self._audit(kind, documents, count)
        return count

    def _create(self, kind: str, rows: list[Row], fields: dict[str, Any]) -> list[int]:
        plan, table = self.findings.plan, self.table
        with working_through(sum(len(each.records) for each in {row.document for row in rows})):
            outlines = stored_outlines(table, plan, rows)
        common = {"tenant_id": table.tenant_id, "table_id": table.pk, "kind": kind, "twin": 0}
        common |= {"by": self.actor.user.email, "at": self.at.isoformat(), "column": "", "text": "", **fields}
        common["conditions"] = [condition.model_dump() for condition in plan.row_conditions]
        edits = [
            {
                "document_id": row.document.document_id,
                "content_id": row.document.content_id,
                "outline_id": outlines[row.document.entry_id],
                "number": int(row.place) if row.place.isdigit() else None,
                "record_data": row.record.model_dump(exclude_defaults=True)
                | ({"amended": row.amended_marks} if row.amended else {})
                | ({"named_by": row.named_by} if row.named_by else {}),
                "added_row_id": row.added and row.added.id,
                "corrections": _corrections(row, plan) if kind == Edit.Kind.CONFIRM else None,
                **common,
            }
            for row in rows
        ]
        names = ", ".join(map(connection.ops.quote_name, edits[0]))
        with connection.cursor() as cursor:
            cursor.execute(_INSERT.format(names=names), [to_json(edits).decode()])
            return [pk for (pk,) in cursor.fetchall()]

    def _audit(self, kind: str, documents: set[int], rows: int) -> None:
        details = {"document": min(documents)} if len(documents) == 1 else {}
        audit(self.actor, "table.changed", **audit_details(self.findings), **details, kind=kind, rows=rows)
