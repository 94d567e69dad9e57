"""A collection's standing tables for SQL, with the current values of the rows that the caller may read."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Part, Table
from knowledge.table_suppliers import TableSupplier, table_suppliers
from tables.following.checks import check_soon
from tables.following.models import Following
from tables.queries.rows import added_names, coverage_notes, naming, sql_columns, sql_rows
from tables.queries.sql_tables import ExtractionTables
from tables.standing.definitions import standing_tables
from tables.standing.progress import CollectionProgress, standing_findings, standing_progress


class _StandingTable(Table):
    """Every query lists all of a collection's tables, so the rows are loaded only when they are needed."""

    def __init__(self, standing: Following, scope: Scope) -> None:
        self._standing, self._scope = standing, scope
        self._loaded = ExtractionTables(standing_findings(standing, scope))
        columns = self._loaded.findings.plan.columns
        self._added = added_names(columns)
        vars(self).update(
            columns=sql_columns(columns),
            parts=self._parts,
            name=standing.name,
            remarks=[_("Credit notes are negative, and a document's own total is in only one of its rows.")],
            url=reverse("tables:table", args=[standing.table_id]),
            source={},
            inputs={},
        )

    def _parts(self) -> Iterator[Part]:
        for document, rows in groupby(sql_rows(self._loaded.table), lambda pair: pair[0].document):
            yield Part(document.document_id, [values for _row, values in rows])

    @cached_property
    def _progress(self) -> CollectionProgress:
        return standing_progress(self._standing, self._scope)

    @cached_property
    def notes(self) -> list[str]:  # type: ignore[override]
        table, progress = self._loaded.table, self._progress
        notes = coverage_notes(
            failed=[f"{each.path} ({each.reason.rstrip('.')})" for each in progress.failed],
            waiting=list(progress.waiting.values()),
            partial=[each.path for each in table.documents if each.partial],
        )
        copies = _("Files identical to another, whose rows count only once (%(count)s): %(names)s.")
        notes += naming(copies, [each.path for each in table.documents if each.copy_of])
        notes += self._loaded.notes_on_rows()
        if uncertain := sum(not row.is_certain(table.columns) for row in table.kept_rows):
            note = _("Uncertain rows, which are included and marked in “%(column)s”: %(count)s.")
            notes.append(note % {"column": self._added["match"], "count": uncertain})
        return notes + table.remarks

    @cached_property
    def currency(self) -> str:  # type: ignore[override]
        return self._added["currency"] if len(self._loaded.currencies - {None, ""}) > 1 else ""

    @cached_property
    def documents(self) -> list[int]:  # type: ignore[override]
        named = [
            each for each in self._loaded.table.documents if each.partial or each.copy_of or each.namesakes
        ]
        return [each.document_id for each in (*named, *self._progress.failed)] + list(self._progress.waiting)

    @cached_property
    def row_count(self) -> int:  # type: ignore[override]
        return sum(not row.document.copy_of for row in self._loaded.table.kept_rows)


def tables_of_collection(scope: Scope, collection: Collection) -> Iterator[Table]:
    return (_StandingTable(standing, scope) for standing in reversed(standing_tables(collection)))


table_suppliers.append(TableSupplier(tables_of_collection, refresh=check_soon))
