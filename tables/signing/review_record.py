"""The record of a table's review as a workbook: the sign-off, unchecked rows, each decision, the hashes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import IO, Any

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from tables.results import labels
from tables.results.history import as_events, shown_value
from tables.results.loader import readable_edits
from tables.results.locales import Formats
from tables.results.models import Edit
from tables.results.readings import BATCH
from tables.results.remarks.wording import decision_in_words, history_of
from tables.results.selection import Selection
from tables.results.table import Row
from tables.results.xlsx import Book, Line, Link
from tables.signing.models import SignedEdit
from tables.signing.originals import Original
from tables.signing.sign_off import counts_of
from tables.signing.signed_table import SignedTable, statements_on

_FIELDS = ("document_id", "kind", "column", "cell_data", "text", "by", "at", "undone_by", "undone_at")


class ReviewRecord:
    """Written while the rows pass on their way into the table's workbook, whose row numbers it cites."""

    def __init__(self, found: Selection, formats: Formats, file: IO[bytes]) -> None:
        self._found, self._table, self._formats, self._book = found, found.table, formats, Book(file)
        row = [_("Row"), _("Path"), pgettext("export", "Values")]
        self._cover = self._book.sheet(pgettext("sheet", "Sign-off"), [_("Record of review"), _("Value")])
        self._unchecked = self._book.sheet(pgettext("sheet", "Not checked"), row)
        titles = [_("By"), pgettext("export", "Time"), pgettext("noun", "Change"), _("Reason or comment")]
        self._events = self._book.sheet(_("History"), [*row, *titles], direct=True)
        self._seen: set[int] = set()

    def _all_edits(self) -> QuerySet[Any]:
        """Each with `key`, the id that rows know it by."""
        documents = self._table.findings.scope.documents().values("pk")
        if isinstance(self._table, SignedTable):
            signed = SignedEdit.objects.filter(version=self._table.version, document__in=documents)
            return signed.annotate(key=F("edit_id"))
        return readable_edits(self._table.findings).annotate(key=F("pk"))

    def _edits(self, ids: Collection[int]) -> dict[int, Edit]:
        found = self._all_edits().filter(key__in=ids).order_by("key")
        corrected = dict(found.filter(kind=Edit.Kind.CORRECT).values_list("key", "record_data"))
        return {
            key: Edit(record_data=corrected.get(key), **dict(zip(_FIELDS, values, strict=True)))
            for key, *values in found.values_list("key", *_FIELDS)
        }

    def _add_events(self, row: Line, edits: Iterable[Edit]) -> None:
        for event in as_events(self._table.plan, edits, self._formats):
            at = timezone.localtime(event.at).isoformat(" ", "seconds")
            text = "" if event.undoing or event.edit.kind == Edit.Kind.ASSIGN else event.edit.text
            self._events.add([*row, event.by, at, event.sentence, text])

    def noting(self, rows: Iterable[Row]) -> Iterator[Row]:
        remaining, number, columns = iter(rows), 1, self._table.plan.columns
        while batch := list(islice(remaining, BATCH)):
            edits = self._edits({pk for row in batch for pk in row.edit_ids})
            self._seen |= edits.keys()
            for row in batch:
                number += not row.rejected
                values = " | ".join(shown_value(row.cell(each), each, self._formats) for each in columns)
                line: Line = [None if row.rejected else number, row.document.path, values]
                if row.state == "open":
                    self._unchecked.add(line)
                if row.edit_ids:
                    self._add_events(line, (edits[pk] for pk in row.edit_ids if pk in edits))
            yield from batch

    def close(self, title: str, originals: Mapping[int, Original], names: Mapping[int, str]) -> None:
        """`names` are the files' paths beside the workbook. Both are by entry."""
        self._add_edits_without_row()
        for remark, decision in history_of(self._table.remarks):
            at = timezone.localtime(decision.at).isoformat(" ", "seconds")
            words = decision_in_words(remark, decision)
            self._events.add([None, remark.invoice.file.path, None, decision.by, at, *words])
        self._add_cover(title)
        titles = [_("Path"), _("Collection"), _("Outcome"), "SHA-256", _("File")]
        documents = self._book.sheet(_("Documents"), titles)
        for document in self._table.iter_documents():
            name, sha256 = names.get(document.entry_id), originals[document.entry_id].sha256
            facts = [document.path, document.collection, labels.status_text(document), sha256]
            documents.add([*facts, Link(name, name) if name else None])
        for sheet in (self._events, self._cover, self._unchecked, documents):
            sheet.close()
        self._book.close()

    def _add_edits_without_row(self) -> None:
        paths = {file.document_id: file.path for file in self._table.files}
        all_edits = self._all_edits().order_by("key").values_list("key", "document_id")
        ids = [key for key, document in all_edits if document in paths and key not in self._seen]
        gone = _("(a row that the table no longer has)")
        for first in range(0, len(ids), BATCH):
            for edit in self._edits(ids[first : first + BATCH]).values():
                self._add_events([None, paths[edit.document_id], gone], [edit])

    def _add_cover(self, title: str) -> None:
        counts = counts_of(self._found)
        state = statements_on(self._table, self._formats) or [_("The current table, not a signed version.")]
        lines: list[Line] = [
            [_("Table"), title],
            *([pgettext("sheet", "Sign-off"), sentence] for sentence in state),
            [pgettext("sheet", "Rows"), counts.rows],
            [pgettext("rows", "Checked"), counts.checked],
            [pgettext("rows", "Rejected"), counts.rejected],
            [pgettext("sheet", "Not checked"), counts.unchecked],
            [pgettext("export", "Downloaded"), timezone.localtime().isoformat(" ", "seconds")],
        ]
        for line in lines:
            self._cover.add(line)
