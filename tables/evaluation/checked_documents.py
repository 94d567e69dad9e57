"""The documents of a table that people have checked, as far as the viewer may read them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, F, Q

from extraction.models import Entry
from extraction.pipeline.visible_rows import Findings
from tables.evaluation.scoring import Expected
from tables.results.current_models import CurrentRow
from tables.results.current_table import CurrentTable, File
from tables.results.models import Edit
from tables.results.row_values import ADDED, CHECKED, REJECTED
from tables.results.table import DocumentOutcome, Row

MOST_DOCUMENTS = 200
MOST_ROWS = 20_000


@dataclass(frozen=True)
class Sample:
    files: list[File]
    # The files that are checked, and all of the table's.
    checked: int
    total: int


class CheckedDocuments:
    def __init__(self, findings: Findings) -> None:
        self.current = CurrentTable(findings)

    @cached_property
    def files(self) -> list[File]:
        """Those without an open row. One without rows counts once the whole table is checked."""
        current = self.current
        rows = CurrentRow.objects.filter(document__in=current.by_stored)
        rows = rows.alias(decided=F("flags").bitand(CHECKED | REJECTED | ADDED))
        still_open = dict(rows.values_list("document").annotate(open=Count("pk", filter=Q(decided=0))))
        is_whole = bool(still_open) and not any(still_open.values())
        entries = current.findings.extraction.entries
        unfinished = entries.filter(Q(state=Entry.State.FAILED) | Q(partial=True)).values_list(
            "pk", flat=True
        )
        left_out = set(unfinished)
        return [
            file
            for file in current.files
            if (still_open.get(file.stored) == 0 or is_whole)
            and (file.entry_id not in left_out and file not in current.originals)
        ]

    def sample(self, most: int = MOST_DOCUMENTS) -> Sample:
        """From all over the table, and within the limit on rows."""
        files, room, chosen = self.files, MOST_ROWS, []
        count = min(most, len(files))
        for file in (files[at * len(files) // count] for at in range(count)):
            if file.row_count <= room:
                chosen.append(file)
                room -= file.row_count
        return Sample(chosen, len(files), len(self.current.files))

    def expected(self, files: Sequence[File]) -> dict[int, list[Expected]]:
        """By entry."""
        documents = self.current.documents(files)
        stored = CurrentRow.objects.filter(document__in=[file.stored for file in files])
        places = list(stored.order_by("document", "position").values_list("document", "position"))
        rows = self.current.rows(places, documents)
        decisions = [change.id for row in rows if (change := row.confirmed or row.added)]
        edits = Edit.objects.only("record_data").in_bulk(decisions)
        by_document = defaultdict(list)
        for row in rows:
            by_document[row.document].append(row)
        return {
            document.entry_id: [_expected(row, edits) for row in by_document[document]]
            + _set_aside(document, by_document[document])
            for document in documents.values()
        }


def _expected(row: Row, edits: dict[int, Edit]) -> Expected:
    decision = row.confirmed or row.added
    if row.rejected or decision is None or decision.id not in edits:
        return Expected("rejected" if row.rejected else "aside", {}, row.record)
    # A column that came later was not checked, and an amendment's value is not in this document.
    seen = {name for name, cell in edits[decision.id].record.cells.items() if not cell.reason}
    names = (seen | row.corrected.keys()) - row.amended.keys()
    cells = {name: cell for name, cell in row.cells.items() if name in names}
    if row.added:
        cells = {name: cell for name, cell in cells.items() if cell.value is not None}
    return Expected("checked", cells, row.record)


def _set_aside(document: DocumentOutcome, rows: list[Row]) -> list[Expected]:
    """What was read and is no row of the table, such as an amendment that went into its contract's."""
    places = {row.place for row in rows}
    missing = [at for at in range(len(document.records)) if str(at) not in places]
    records = list(document.records) if missing else []
    return [Expected("aside", {}, records[at]) for at in missing]
