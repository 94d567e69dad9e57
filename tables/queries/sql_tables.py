"""A table's current rows as SQL tables, with notes on what counts and what is missing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from django.db.models import Q
from django.utils.translation import gettext as _

from agents.tools import ToolResult
from agents.universal.queries import MOST_ROWS, query_result
from extraction.models import Entry, Extraction
from extraction.pipeline.entries import waiting_entries
from extraction.pipeline.visible_rows import Findings, readable
from knowledge.datasets.query_runner import SqlResult, query_rows
from knowledge.datasets.switch import require_queries
from knowledge.scope import Scope
from knowledge.sql_tables import MOST_PLACES, Column, Table
from tables.following.status import waiting_documents
from tables.queries.feed import Feed
from tables.queries.rows import (
    CERTAIN,
    WITH_UNCERTAIN,
    coverage_notes,
    currencies_note,
    currency_of,
    naming,
    shape_of,
)
from tables.queries.subjects import Shape
from tables.results import row_values as stored
from tables.results.access import table_for
from tables.results.current_table import CurrentTable, File
from tables.results.labels import sum_remarks
from tables.results.loader import table_remarks
from tables.results.remarks.records import Remark
from tables.results.remarks.wording import sentence_of
from tables.results.selection import Group, Selection


class ExtractionTables:
    """Make one for each request: it remembers what the viewer could read."""

    def __init__(self, findings: Findings) -> None:
        # Before the rows, so that a change in between makes the result look outdated rather than current.
        table = table_for(findings)
        self.findings, self._revision = findings, (table.pk, table.revision)
        self.current = CurrentTable(findings)
        self._selection = Selection(self.current)

    @classmethod
    def of(cls, extraction: Extraction, scope: Scope) -> "ExtractionTables":
        return cls(Findings(extraction.answers.latest("pk"), extraction, scope, so_far=True))

    @cached_property
    def _kept(self) -> list[Group]:
        return [group for group in self._selection.groups if not group.flags & stored.REJECTED]

    @cached_property
    def _money(self) -> list[int]:
        """Places among the columns of numbers."""
        places = range(len(self._selection.numbers))
        return [at for at in places if any(stored.currency_in(g.units[at]) is not None for g in self._kept)]

    @cached_property
    def currencies(self) -> set[str | None]:
        return {currency_of(g.units) for g in self._kept if any(g.counts[at] for at in self._money)}

    def _with_places(self, column: Column, at: int) -> Column:
        """A sum has as many decimal places as the longest of its numbers."""
        exponents = (total.as_tuple().exponent for g in self._kept if (total := g.amounts[at]) is not None)
        return replace(column, places=min(-min([0, *map(int, exponents)]), MOST_PLACES))

    @cached_property
    def shape(self) -> Shape:
        shape = shape_of(self.findings.plan)
        numbers = [column for column in shape.own if column.type == "number"]
        sized = {column: self._with_places(column, at) for at, column in enumerate(numbers)}
        return replace(
            shape,
            own=[sized.get(column, column) for column in shape.own],
            money=frozenset(numbers[at].name for at in self._money),
            several_currencies=len(self.currencies) > 1,
            uncertain_rows=any(group.flags & stored.UNCERTAIN for group in self._kept),
            unverified=frozenset(
                column.name
                for at, column in enumerate(numbers)
                if any(stored.share_from(0, group.units[at], None).unverified for group in self._kept)
            ),
        )

    @cached_property
    def _irregular(self) -> tuple[list[File], list[File]]:
        """The files that were partly read, and those that were skipped without being read."""
        entries = self.findings.extraction.entries.filter(Q(partial=True) | Q(state=Entry.State.SKIPPED))
        found = list(entries.values_list("pk", "partial", "reading_data__method"))
        partly = {pk for pk, partial, _method in found if partial}
        unread = {pk for pk, partial, method in found if not (partial or method)}
        files = self.current.files
        return [f for f in files if f.entry_id in partly], [f for f in files if f.entry_id in unread]

    @cached_property
    def _warnings(self) -> list[Remark]:
        """Those that may make a sum wrong."""
        return [each for each in self.current.remarks if each.needs_look and not each.iban]

    @property
    def remarked(self) -> list[File]:
        """The files that `notes_on_rows` may name."""
        return [invoice.file for remark in self._warnings for invoice in remark.marked]

    @cached_property
    def _waiting(self) -> dict[int, str]:
        if self.findings.answer is None:
            return waiting_documents(self.findings)
        entries = readable(waiting_entries(self.findings.extraction), self.findings.scope)
        return dict(entries.values_list("document_id", "document__path"))

    @property
    def partly_read(self) -> list[File]:
        return self._irregular[0]

    def _coverage_notes(self) -> list[str]:
        notes = coverage_notes(
            failed=[file.path for file in self.current.files if file.status == "failed"],
            waiting=[*self._waiting.values(), *(file.path for file in self._irregular[1])],
            partial=[file.path for file in self.partly_read],
        )
        if gone := self.findings.gone():
            note = _("Documents that are no longer available, and do not count: %(count)s.")
            notes.append(note % {"count": gone})
        return notes

    def notes_on_rows(self) -> list[str]:
        notes = []
        if rejected := self._selection.count(stored.REJECTED):
            notes.append(_("Rejected rows, which do not count: %(count)s.") % {"count": rejected})
        undecided = _("Open remarks (%(count)s): %(names)s.")
        notes += naming(undecided, list(map(sentence_of, self._warnings)))
        notes += currencies_note(self.currencies, self.shape.added_names["currency"])
        return notes + table_remarks(self._selection)

    @cached_property
    def _counts(self) -> dict[int, int]:
        """The rows that count: all by 0, and by their flag those that are uncertain or unsure."""
        return self._selection.counted_rows(stored.UNCERTAIN, stored.UNSURE)

    def row_count(self, *, certain: bool) -> int:
        return self._counts[0] - self._counts[stored.UNCERTAIN] * certain

    def _doubts(self, *, certain: bool) -> list[str]:
        count = self._counts[stored.UNCERTAIN if certain else stored.UNSURE]
        if certain:
            note = _("Uncertain rows, which do not count until confirmed: %(count)s.")
        else:
            note = _("Uncertain rows, which are included and marked in “%(column)s”: %(count)s.")
        notes = [note % {"count": count, "column": self.shape.added_names["match"]}] if count else []
        if certain and self.shape.unverified:
            note = _("Numbers that were not found in their source are empty in: %(names)s.")
            notes.append(note % {"names": ", ".join(sorted(self.shape.unverified))})
        return notes

    def _feed(self, *, certain: bool) -> Feed:
        files = self.current.files
        noted = self.current.notes_of(files)
        remarked = {
            *self.current.originals,
            *self.current.remarked,
            *self.partly_read,
            *(file for file in files if file.entry_id in noted),
        }
        return Feed(self._selection, remarked, certain=certain)

    def table(self, *, certain: bool, notes: Sequence[str] | None = None) -> Table:
        """With `certain`, a column's sum is the table's own. `notes` replace the usual ones."""
        shape = self.shape
        if notes is None:
            notes = [*self._coverage_notes(), *self.notes_on_rows(), *sum_remarks(self._selection.sums)]
        return Table(
            shape.columns,
            lambda: self._feed(certain=certain).parts(),
            notes=[*self._doubts(certain=certain), *notes],
            remarks=[_("Credit notes are negative, and a document's own total is in only one of its rows.")],
            currency=shape.added_names["currency"] if shape.several_currencies else "",
            amounts=sorted(shape.money),
            documents=[*(file.document_id for file in self.current.files), *self._waiting],
            row_count=self.row_count(certain=certain),
            revision=self._revision,
        )

    def run(self, sql: str, limit: int) -> SqlResult:
        """The query may join any other table in the scope. Raises a `Refusal`."""
        require_queries()
        notes = [*self._coverage_notes(), *self.notes_on_rows(), *sum_remarks(self._selection.sums)]
        tables = {
            name: self.table(certain=name == CERTAIN, notes=notes) for name in (CERTAIN, WITH_UNCERTAIN)
        }
        result = query_rows(tables, sql, limit=limit, scope=self.findings.scope)
        own = dict.fromkeys(re.sub(rf"^(?:{'|'.join(tables)}): ", "", note) for note in result.notes)
        extent = _("Rows in the whole extraction: %(rows)s, from documents: %(documents)s.")
        files = [file for file in self.current.files if file not in self.current.originals]
        extent %= {"rows": self._counts[0], "documents": len(self._selection.kept_by_file(set(files)))}
        documents = sorted({*result.documents, *tables[CERTAIN].documents})
        revisions = result.revisions | dict([self._revision])
        return replace(result, notes=[extent, *own], documents=documents, revisions=revisions)

    def query(self, sql: str) -> ToolResult:
        """The result in the form that `agents.universal.queries.record_query` stores."""
        return query_result(sql, self.run(sql, MOST_ROWS), extraction=self.findings.extraction.pk)
