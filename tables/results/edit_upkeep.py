"""Carries a table's edits along when it is copied, and when a column is renamed."""

from collections import defaultdict

from django.db import connection
from django.db.models import Q

from extraction.models import Extraction
from extraction.pipeline.visible_rows import Findings
from knowledge.scope import Scope
from tables.results.access import table_for
from tables.results.loader import readable_edits
from tables.results.models import Edit, Outline, RemarkDecision, Table

# Each JSON field that has an object by the columns' names, and the path to that object.
_BY_COLUMN = [
    ("results_edit", "record_data", ["cells"]),
    ("results_edit", "corrections", []),
    ("results_outline", "hashes", ["columns"]),
    ("results_outline", "hashes", ["asked"]),
]
_RENAME = """
UPDATE {table} SET {field} = jsonb_set({field} #- %(old)s, %(new)s, {field} #> %(old)s)
WHERE table_id = %(table)s AND {field} #> %(old)s IS NOT NULL
"""


def copy_edits(findings: Findings, table: Table) -> None:
    """Into another table: those that the viewer may read."""
    readable = findings.scope.documents().values("pk")
    decided = table_for(findings).remark_decisions.filter(
        Q(other=None) | Q(other__in=readable), document__in=readable
    )
    decisions = list(decided.order_by("pk"))
    for decision in decisions:
        decision.pk, decision.table = None, table
    RemarkDecision.objects.bulk_create(decisions, batch_size=2000)
    edits = readable_edits(findings)
    outlines = Outline.objects.filter(pk__in=edits.values("outline_id")).in_bulk()
    for outline in outlines.values():
        outline.pk, outline.table = None, table
    Outline.objects.bulk_create(outlines.values(), batch_size=500)
    copies = {edit.pk: edit for edit in edits}
    added_rows = {edit.pk: copies.get(edit.added_row_id or 0) for edit in edits}
    for edit in copies.values():
        edit.pk, edit.table, edit.added_row_id = None, table, None
        edit.outline = outlines.get(edit.outline_id or 0)
    Edit.objects.bulk_create(copies.values(), batch_size=2000)
    for original, added_row in added_rows.items():
        if added_row:
            Edit.objects.filter(pk=copies[original].pk).update(added_row=added_row)


def rename_column_in_edits(table: Table, old: str, new: str) -> None:
    table.edits.filter(column=old).update(column=new)
    with connection.cursor() as cursor:
        for name, field, path in _BY_COLUMN:
            paths = {"old": [*path, old], "new": [*path, new]}
            cursor.execute(_RENAME.format(table=name, field=field), {"table": table.pk, **paths})


def corrected_columns(extraction: Extraction, scope: Scope) -> dict[int, set[str]]:
    """By content, in the table of a request and its follow-ups."""
    edits = Edit.objects.filter(table__chain=extraction.chain_id, kind=Edit.Kind.CORRECT, undone_at=None)
    readable = edits.filter(document__in=scope.documents().values("pk"))
    found = defaultdict(set)
    for content_id, column in readable.values_list("document__content_id", "column").distinct():
        found[content_id].add(column)
    return found
