"""An extraction's complete results as SQL tables, with notes on what is counted and what is missing."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from django.utils.translation import gettext as _

from agents.tools import ToolResult
from agents.universal.queries import MOST_ROWS
from extraction.models import Extraction
from extraction.pipeline.entries import waiting_entries
from extraction.pipeline.visible_rows import Findings, readable
from extraction.plan import Column
from knowledge.datasets.currencies import check_currencies
from knowledge.datasets.query_runner import SqlResult, query_rows
from knowledge.datasets.switch import require_queries
from knowledge.scope import Scope
from knowledge.seen_documents import RefusalWithQuotes
from knowledge.sql_tables import Table
from tables.queries.rows import (
    CERTAIN,
    WITH_UNCERTAIN,
    added_names,
    coverage_notes,
    currencies_note,
    currency_of,
    naming,
    shape_of,
    sql_columns,
    sql_rows,
)
from tables.queries.subjects import Shape
from tables.results.labels import sum_remarks
from tables.results.loader import table_of
from tables.results.sums import sums_of
from tables.results.table import ResultTable


@dataclass
class ExtractionTables:
    findings: Findings

    @classmethod
    def of(cls, extraction: Extraction, scope: Scope) -> "ExtractionTables":
        return cls(Findings(extraction.answers.latest("pk"), extraction, scope, so_far=True))

    @cached_property
    def table(self) -> ResultTable:
        return table_of(self.findings)

    @cached_property
    def money(self) -> list[Column]:
        rows = self.table.kept_rows
        return [c for c in self.table.columns if any(row.cell(c).currency is not None for row in rows)]

    @cached_property
    def currencies(self) -> set[str | None]:
        priced = (r for r in self.table.kept_rows if any(r.cell(c).value is not None for c in self.money))
        return {currency_of(row, self.table.columns) for row in priced}

    @cached_property
    def _waiting(self) -> dict[int, str]:
        entries = readable(waiting_entries(self.findings.extraction), self.findings.scope)
        return dict(entries.values_list("document_id", "document__path"))

    def _notes(self) -> list[str]:
        table, documents = self.table, self.table.documents
        unread = [each for each in documents if each.status == "skipped" and not each.method]
        notes = coverage_notes(
            failed=[each.path for each in documents if each.status == "failed"],
            waiting=[*self._waiting.values(), *(each.path for each in unread)],
            partial=[each.path for each in documents if each.partial],
        )
        if gone := self.findings.gone():
            notes.append(
                _("Documents that are no longer available, and do not count: %(count)s.") % {"count": gone}
            )
        return [*notes, *self.notes_on_rows(), *sum_remarks(sums_of(table, table.rows)), *table.remarks]

    def notes_on_rows(self) -> list[str]:
        table, documents, notes = self.table, self.table.documents, []
        if rejected := len(table.rows) - len(table.kept_rows):
            notes.append(_("Rejected rows, which do not count: %(count)s.") % {"count": rejected})
        twice = [each.path for each in documents if each.namesakes and each.records]
        notes += naming(
            _("Files with the same seller and number, which all count (%(count)s): %(names)s."), twice
        )
        return notes + currencies_note(self.currencies, added_names(table.columns)["currency"])

    @cached_property
    def shape(self) -> Shape:
        shape, table = shape_of(self.findings.plan), self.table
        return replace(
            shape,
            money=frozenset(o.name for o, c in zip(shape.own, table.columns, strict=True) if c in self.money),
            several_currencies=len(self.currencies) > 1,
            uncertain_rows=not all(row.is_certain(table.columns) for row in table.kept_rows),
            parts=any(row.part for row in table.rows),
        )

    def run(self, sql: str, limit: int) -> SqlResult:
        require_queries()
        if len(self.currencies) > 1:
            check_currencies(sql, added_names(self.table.columns)["currency"], (c.name for c in self.money))
        rows, columns = list(sql_rows(self.table)), sql_columns(self.table.columns)
        certain = [values for row, values in rows if row.is_certain(self.table.columns)]
        left_out, marked = [], []
        if doubtful := len(rows) - len(certain):
            counts = {"count": doubtful, "column": added_names(self.table.columns)["match"]}
            left_out = [_("Uncertain rows, which do not count until confirmed: %(count)s.") % counts]
            marked = [_("Uncertain rows, which are included and marked in “%(column)s”: %(count)s.") % counts]
        tables = {
            CERTAIN: Table.of(columns, certain, notes=left_out),
            WITH_UNCERTAIN: Table.of(columns, (values for _row, values in rows), notes=marked),
        }
        documents = [*(each.document_id for each in self.table.documents), *self._waiting]
        try:
            result = query_rows(tables, sql, limit=limit)
        except RefusalWithQuotes as refusal:
            raise RefusalWithQuotes(str(refusal), documents) from None
        own = [re.sub(rf"^(?:{'|'.join(tables)}): ", "", note) for note in result.notes]
        extent = _("Rows in the whole extraction: %(rows)s, from documents: %(documents)s.")
        extent %= {"rows": len(rows), "documents": len({row.document for row, _values in rows})}
        return replace(result, notes=[extent, *own, *self._notes()], documents=documents)

    def query(self, sql: str) -> ToolResult:
        """The result in the form that `agents.universal.queries.record_query` stores. Raises a `Refusal`."""
        result = self.run(sql, MOST_ROWS)
        return ToolResult.of(
            result.as_json(),
            documents=result.documents,
            event={"sql": sql, "rows": len(result.rows), "decimals": result.decimals},
        )
