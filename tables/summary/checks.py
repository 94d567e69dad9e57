"""The line that opens an answer: how many documents are proved, read and to review."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import BooleanField, F, Func, QuerySet, Value
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from extraction.checks.verdict import Verdict, verdict_of
from extraction.models import Entry, Row
from extraction.records import Reading, Record
from knowledge.viewer.html import viewer_url
from tables.results.readings import BATCH

# Stored cells leave out what is false or empty.
_MAY_BE_UNVERIFIED = "$.cells.* ? (!exists(@.verified) && (exists(@.value) || exists(@.text)))"


@dataclass(frozen=True, slots=True)
class CheckedDocument:
    entry_id: int
    document_id: int
    path: str
    state: str
    partial: bool
    # Without its proofs, which would be most of a long list's memory.
    verdict: Verdict

    @property
    def url(self) -> str:
        """The document, opened at its first problem."""
        spans = [(note.start, note.end) for note in self.verdict.notes if note.start is not None and note.end]
        return viewer_url(self.document_id, spans[:1])


@dataclass(frozen=True)
class CheckLine:
    # "31 proved by their totals, 6 read", and "2 to review" with the place of the first of them.
    settled: str = ""
    to_review: str = ""
    url: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.settled, self.to_review)))


def checked_documents(entries: QuerySet[Entry]) -> list[CheckedDocument]:
    """In the order of `entries`. Of the rows, only those are loaded that can change a check."""
    path = Func(Value(_MAY_BE_UNVERIFIED), template="%(expressions)s::jsonpath")
    found = Func(F("record_data"), path, function="jsonb_path_exists", output_field=BooleanField())
    records: dict[int, list[Record]] = defaultdict(list)
    rows = Row.objects.filter(found, entry__in=entries).order_by("pk")
    for entry_id, data in rows.values_list("entry_id", "record_data"):
        records[entry_id].append(Record.model_validate(data))
    checked, places = [], list(entries.values_list("pk", "document_id", "document__path", "state", "partial"))
    for first in range(0, len(places), BATCH):
        batch = places[first : first + BATCH]
        found_again = Entry.objects.filter(pk__in=[place[0] for place in batch])
        readings = dict(found_again.values_list("pk", "reading_data"))
        for pk, document_id, document_path, state, partial in batch:
            reading = Reading.model_validate(data) if (data := readings.get(pk)) else None
            verdict = verdict_of(reading, records.get(pk, ()))._replace(proofs=[])
            checked.append(CheckedDocument(pk, document_id, document_path, state, partial, verdict))
    return checked


def check_line(documents: list[CheckedDocument]) -> CheckLine:
    """Documents that a condition ruled out are not counted."""
    counts = Counter(one.verdict.check for one in documents if one.state != Entry.State.SKIPPED)
    review = [one for one in documents if one.verdict.check == "review"]
    proved = ngettext("%(count)s proved by its totals", "%(count)s proved by their totals", counts["proved"])
    parts = [(counts["proved"], proved), (counts["read"], _("%(count)s read"))]
    settled = ", ".join(words % {"count": count} for count, words in parts if count)
    if not review:
        return CheckLine(settled)
    first = next((one for one in review if one.verdict.notes), review[0])
    return CheckLine(settled, _("%(count)s to review") % {"count": len(review)}, first.url)
