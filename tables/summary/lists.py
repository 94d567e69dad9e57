"""The folded lists of a summary, made from the documents that the viewer may read."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from extraction.checks.verdict import is_problem
from extraction.models import Entry
from extraction.notes import word_note
from extraction.pipeline.progress import documents_in_words
from extraction.planning.years import years_in_path
from extraction.records import Note
from knowledge.viewer.html import viewer_url
from tables.summary.checks import READ, Checked, CheckedDocument

FEWEST_ALIKE = 3
METHODS = {
    "table": gettext_noop("Its tables were read without a model."),
    "fields": gettext_noop("Its labelled fields were read without a model."),
    "sections": gettext_noop("Its sections were searched for the words, without a model."),
    "xml": gettext_noop("Its e-invoice data was read."),
    "model": gettext_noop("A model read it."),
    "mapped_table": gettext_noop("Code copied its tables, and a model read the rest."),
}


@dataclass(frozen=True)
class SummaryItem:
    text: str
    detail: str = ""
    # Opens the document, at the place of its first problem.
    url: str = ""


@dataclass(frozen=True)
class SummaryList:
    title: str
    items: list[SummaryItem]
    problem: bool = False
    # Items that are counted and not shown.
    more: int = 0

    @property
    def count(self) -> int:
        return len(self.items) + self.more


def _notes(notes: Iterable[Note], common: list[Note]) -> str:
    return " ".join(word_note(note) for note in notes if note not in common)


def _how_read(entry: Entry, common: list[Note]) -> str:
    if entry.reading is None:
        return ""
    words = [_(METHODS[entry.reading.method])]
    if entry.partial:
        words.append(_("It was only partly read."))
    if dropped := entry.reading.dropped:
        words.append(_("Rows that do not meet the conditions: %(count)s.") % {"count": dropped})
    remarks = (note for note in entry.reading.notes if not is_problem(note))
    return " ".join([*words, _notes(remarks, common)]).strip()


IMPORTING = Q(state=Entry.State.SKIPPED, reading_data__isnull=True)
FAILED = Q(state=Entry.State.FAILED)


def common_notes(checked: Checked) -> list[Note]:
    """The remarks that every document has, if there are several. They are said once and not listed."""
    read = [one.verdict.notes for one in checked.noted if one.state in READ]
    if len(read) < max(FEWEST_ALIKE, checked.read):
        return []
    return [note for note in read[0] if not is_problem(note) and all(note in notes for notes in read)]


def document_lists(
    entries: QuerySet[Entry], checked: Checked, most: int | None, common: list[Note]
) -> list[SummaryList]:
    """Problems first. Only a document with rows and nothing to remark on is in none of the lists."""

    def by_state(title: str, condition: Q, detail: Callable[[Entry], str], problem: bool) -> SummaryList:
        found = entries.filter(condition)
        items = [
            SummaryItem(entry.document.path, detail(entry), viewer_url(entry.document_id))
            for entry in found[:most].iterator(1000)
        ]
        return SummaryList(title, items, problem, found.count() - len(items) if len(items) == most else 0)

    def by_notes(title: str, found: list[CheckedDocument], problem: bool) -> SummaryList:
        items = [SummaryItem(one.path, _notes(one.verdict.notes, common), one.url) for one in found[:most]]
        return SummaryList(title, items, problem, len(found) - len(items))

    noted = [one for one in checked.noted if any(note not in common for note in one.verdict.notes)]
    to_review = [one for one in noted if is_problem(one.verdict.notes[0])]
    remarked = [
        one for one in noted if one.state == Entry.State.ROWS and not is_problem(one.verdict.notes[0])
    ]
    skipped = Q(state=Entry.State.SKIPPED, reading_data__isnull=False)
    lists = [
        by_state(_("Could not be read"), FAILED, lambda entry: entry.reason, True),
        by_state(_("Still being imported"), IMPORTING, lambda entry: "", True),
        by_state(_("Partly read (rows may be missing)"), Q(partial=True), lambda entry: "", True),
        by_notes(_("To review"), to_review, True),
        by_notes(_("With remarks"), remarked, False),
        by_state(_("No rows from"), Q(state=Entry.State.NO_ROWS), partial(_how_read, common=common), False),
        by_state(_("Skipped"), skipped, lambda entry: entry.reason, False),
    ]
    return [listing for listing in lists if listing.items]


def breakdown(entries: QuerySet[Entry], most: int | None, *, counted: bool) -> list[SummaryList]:
    """Where the selected documents lie. Counts are left out where the entries are only the first of more."""
    places = list(entries.values_list("document__path", "document__collection__title"))
    years = [str(found[0]) if (found := years_in_path(path)) else _("no year") for path, _title in places]

    def listing(title: str, names: Iterable[str]) -> SummaryList:
        counts = sorted(Counter(names).items())
        items = [
            SummaryItem(name, documents_in_words(count) if counted else "") for name, count in counts[:most]
        ]
        return SummaryList(title, items, more=len(counts) - len(items))

    lists = [
        listing(_("By folder"), (path.rpartition("/")[0] or _("top level") for path, _title in places)),
        listing(_("By year in the path"), years),
        listing(_("By collection"), (title for _path, title in places)),
    ]
    return [each for each in lists if each.items]
