"""Offers standing and saved tables to SQL, with the current values of the rows that the caller may read."""

from dataclasses import replace

from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Table
from knowledge.table_suppliers import TableSupplier, table_suppliers
from tables.following.checks import check_soon
from tables.following.models import Following
from tables.queries.rows import coverage_notes, naming
from tables.queries.saved import saved_table_named
from tables.queries.sql_tables import ExtractionTables
from tables.standing.definitions import standing_tables
from tables.standing.progress import standing_findings, standing_progress


def _standing(standing: Following, scope: Scope) -> Table:
    rows, progress = ExtractionTables(standing_findings(standing, scope)), standing_progress(standing, scope)
    copies = [file for file in rows.current.files if file in rows.current.originals]
    notes = coverage_notes(
        failed=[f"{each.path} ({each.reason.rstrip('.')})" for each in progress.failed],
        waiting=list(progress.waiting.values()),
        partial=[file.path for file in rows.partly_read],
    )
    once = _("Files identical to another, whose rows count only once (%(count)s): %(names)s.")
    notes += [*naming(once, [file.path for file in copies]), *rows.notes_on_rows()]
    table, named = rows.table(certain=False, notes=notes), [*rows.partly_read, *copies, *rows.remarked]
    return replace(
        table,
        name=standing.name,
        url=reverse("tables:table", args=[standing.table_id]),
        currency=table.currency if len(rows.currencies - {None}) > 1 else "",
        documents=[
            *(file.document_id for file in named),
            *(each.document_id for each in progress.failed),
            *progress.waiting,
        ],
    )


def _of_collection(scope: Scope, collection: Collection) -> list[Table]:
    return [_standing(standing, scope) for standing in reversed(standing_tables(collection))]


table_suppliers.append(TableSupplier(_of_collection, refresh=check_soon, named=saved_table_named))
