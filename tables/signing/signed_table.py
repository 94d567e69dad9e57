"""A signed version as one viewer has it now. It is filtered, summed and exported like the current table."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from extraction.records import Note, Reading, Record
from knowledge.scope import not_available
from tables.results import labels
from tables.results.access import OpenTable
from tables.results.current_table import CurrentTable, File, Place, Span, array, fetch
from tables.results.locales import Formats
from tables.results.models import RemarkDecision
from tables.results.readings import ENTRY_FIELDS, StoredRecords, outcome_of
from tables.results.row_values import row_from
from tables.results.table import Change, DocumentOutcome, Row
from tables.signing.models import SignedFile, SignedLoan, SignedRow, Version

_ROWS = """
SELECT wanted.document, wanted.position, signed.*
FROM unnest(%s::bigint[], %s::bigint[]) WITH ORDINALITY wanted(document, position, turn)
CROSS JOIN LATERAL (
    SELECT record_data::text, changes::text FROM signing_signedrow
    WHERE document_id = wanted.document AND position = wanted.position OFFSET 0
) signed
ORDER BY turn
"""


class _SignedRecords(StoredRecords):
    def __init__(self, file: File) -> None:
        super().__init__(file.entry_id, file.row_count, ())
        self._file = file

    def _load(self, first: int, stop: int) -> list[Record]:
        rows = SignedRow.objects.filter(document=self._file.stored, position__gte=first, position__lt=stop)
        return list(
            map(Record.model_validate, rows.order_by("position").values_list("record_data", flat=True))
        )


class SignedTable(CurrentTable):
    """A file's `stored` is its `SignedFile`."""

    files_in, rows_in, totals_in = "signing_signedfile", "signing_signedrow", None

    def __init__(self, opened: OpenTable, version: Version) -> None:
        self.version, self.findings, self.plan = version, opened.findings, version.plan
        readable = opened.findings.scope.documents().values("pk")
        loans = SignedLoan.objects.filter(borrower__version=version).exclude(lender__in=readable)
        # Documents that the viewer may read, but whose signed rows show edits of one that they may not.
        self.closed = set(loans.values_list("borrower__document_id", flat=True))
        self._signed = version.files.filter(document__in=readable).exclude(document__in=self.closed)
        fields = ("path", "entry_id", "document_id", "content_id", "collection_id", "state")
        found = self._signed.values_list(*fields, "row_count", "pk", "nested", "unplaced", "outcome")
        self.files = self._files = [
            File(path, entry, document, content, collection, state, None, False, *rest)
            for path, entry, document, content, collection, state, *rest in sorted(found)
        ]
        self.spans = [Span(file) for file in self.files]
        self.by_stored = {file.stored: file for file in self.files}

    @property
    def withheld(self) -> bool:
        return len(self.files) < self.version.file_count

    def statements(self, formats: Formats) -> list[str]:
        """Who signed it, and its reservations."""
        signed = _("Version %(number)s, signed off by %(who)s.")
        who = labels.signature(Change(0, self.version.by, self.version.at), formats)
        return [signed % {"number": self.version.number, "who": who}, *self.reservations()]

    def reservations(self) -> list[str]:
        waited = _("Documents were still waiting to be read when this version was signed.")
        withheld = _("Rows are withheld: some signed documents have been deleted, or you may not read them.")
        return [waited] * self.version.documents_waited + [withheld] * self.withheld

    def _decided(self) -> QuerySet[RemarkDecision]:
        return RemarkDecision.objects.filter(table=self.version.table_id, at__lte=self.version.at)

    @cached_property
    def _collections(self) -> dict[int, str]:
        return dict(self._signed.values_list("collection_id", "collection_title").distinct())

    def notes_of(self, files: Collection[File]) -> dict[int, list[Note]]:
        noted = SignedFile.objects.filter(pk__in=[file.stored for file in files], notes__isnull=False)
        found = noted.values_list("entry_id", "notes")
        return {entry_id: list(map(Note.model_validate, notes or [])) for entry_id, notes in found}

    def _outcomes(self, files: Collection[File]) -> Iterator[tuple[File, DocumentOutcome, Reading | None]]:
        signed: Any = SignedFile.objects.filter(pk__in=[file.stored for file in files])
        for entry in signed.values(*ENTRY_FIELDS, stored=F("pk")):
            file, data = self.by_stored[entry["stored"]], entry["reading_data"]
            reading = Reading.model_validate(data) if data else None
            outcome = outcome_of(entry | {"pk": file.entry_id}, reading, file.path)
            outcome.records = _SignedRecords(file)
            yield file, outcome, reading

    def rows(
        self, places: Sequence[Place], documents: dict[File, DocumentOutcome] | None = None
    ) -> list[Row]:
        if documents is None:
            documents = self.documents({self.by_stored[stored] for stored, _position in places})
        found = fetch(_ROWS, [array(place[index] for place in places) for index in (0, 1)])
        return [
            row_from(documents[self.by_stored[stored]], *values)
            for stored, *values in found
            if self.by_stored[stored] in documents
        ]


def table_at(opened: OpenTable, number: int | None) -> CurrentTable:
    """That version, or without a number the current table."""
    return CurrentTable(opened.findings) if number is None else signed_table(opened, number)


def signed_table(opened: OpenTable, number: int) -> SignedTable:
    version = opened.table.versions.filter(number=number).first()
    if version is None:
        raise not_available(number)
    return SignedTable(opened, version)


def statements_on(table: CurrentTable, formats: Formats) -> list[str]:
    return table.statements(formats) if isinstance(table, SignedTable) else []
