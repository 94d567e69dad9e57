"""The line that opens an answer: how many documents are proved, read and to review."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import BooleanField, F, Func, Value
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from extraction.checks.verdict import Verdict, verdict_of
from extraction.document.agreements import is_of_contracts
from extraction.models import Entry, Row
from extraction.pipeline.visible_rows import Findings
from extraction.records import Note, Reading, Record
from knowledge.viewer.html import viewer_url
from tables.results.access import table_for
from tables.results.families import naming_notes, papers_of

READ = (Entry.State.ROWS, Entry.State.NO_ROWS)
_READINGS_AT_ONCE = 1000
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


@dataclass
class Checked:
    # By check, without the documents that a condition ruled out.
    counts: Counter[str] = field(default_factory=Counter)
    # How many have rows or none, as against those that failed or were skipped.
    read: int = 0
    # Only those that have notes or are to review, since there may be a hundred thousand others.
    noted: list[CheckedDocument] = field(default_factory=list)
    # By check: how many have rows, and the first of them.
    with_rows: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[CheckedDocument]] = field(default_factory=lambda: defaultdict(list))


def checked_documents(findings: Findings, *, examples: int = 0) -> Checked:
    """In path order. Of the rows, only those are loaded that can change a check."""
    entries, naming = findings.entries(), _naming(findings)
    path = Func(Value(_MAY_BE_UNVERIFIED), template="%(expressions)s::jsonpath")
    found = Func(F("record_data"), path, function="jsonb_path_exists", output_field=BooleanField())
    records: dict[int, list[Record]] = defaultdict(list)
    rows = Row.objects.filter(found, entry__in=entries).order_by("pk")
    for entry_id, data in rows.values_list("entry_id", "record_data"):
        records[entry_id].append(Record.model_validate(data))
    checked, ids = Checked(), list(entries.values_list("pk", flat=True))
    fields = ("pk", "document_id", "document__path", "state", "partial", "reading_data")
    for first in range(0, len(ids), _READINGS_AT_ONCE):
        batch = ids[first : first + _READINGS_AT_ONCE]
        by_id = {values[0]: values for values in Entry.objects.filter(pk__in=batch).values_list(*fields)}
        for pk, document_id, document_path, state, partial, data in filter(None, map(by_id.get, batch)):
            reading = Reading.model_validate(data) if data else None
            if reading and pk in naming:
                reading.notes += [Note(code="named_elsewhere"), *naming[pk]]
            verdict = verdict_of(reading, records.get(pk, ()))._replace(proofs=[])
            checked.counts[verdict.check] += state != Entry.State.SKIPPED
            checked.read += state in READ
            document = CheckedDocument(pk, document_id, document_path, state, partial, verdict)
            if verdict.notes or verdict.check == "review":
                checked.noted.append(document)
            if state == Entry.State.ROWS:
                checked.with_rows[verdict.check] += 1
                if checked.with_rows[verdict.check] <= examples:
                    checked.examples[verdict.check].append(document)
    return checked


def _naming(findings: Findings) -> dict[int, list[Note]]:
    if not is_of_contracts(findings.plan):
        return {}
    return naming_notes(papers_of(table_for(findings), findings.extraction, findings.scope.documents()))


def check_line(checked: Checked) -> CheckLine:
    counts, review = checked.counts, [one for one in checked.noted if one.verdict.check == "review"]
    proved = ngettext("%(count)s proved by its totals", "%(count)s proved by their totals", counts["proved"])
    parts = [(counts["proved"], proved), (counts["read"], _("%(count)s read"))]
    settled = ", ".join(words % {"count": count} for count, words in parts if count)
    if not review:
        return CheckLine(settled)
    first = next((one for one in review if one.verdict.notes), review[0])
    return CheckLine(settled, _("%(count)s to review") % {"count": len(review)}, first.url)
