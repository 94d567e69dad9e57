"""The folded lists of a summary, made from the documents that the viewer may read."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from extraction.models import Entry
from extraction.notes import word_note
from extraction.pipeline.progress import documents_in_words
from extraction.planning.years import years_in_path
from extraction.records import Note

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
class Item:
    text: str
    detail: str = ""
    document_id: int | None = None


@dataclass(frozen=True)
class Listing:
    title: str
    items: list[Item]
    problem: bool = False
    # Items that are counted and not shown.
    more: int = 0

    @property
    def count(self) -> int:
        return len(self.items) + self.more


def _notes(entry: Entry, common: list[dict[str, Any]]) -> str:
    notes = (entry.reading_data or {}).get("notes", [])
    return " ".join(word_note(Note.model_validate(note)) for note in notes if note not in common)


def _how_read(entry: Entry, common: list[dict[str, Any]]) -> str:
    if entry.reading is None:
        return ""
    words = [_(METHODS[entry.reading.method])]
    if entry.partial:
        words.append(_("It was only partly read."))
    if dropped := entry.reading.dropped:
        words.append(_("Rows that do not meet the conditions: %(count)s.") % {"count": dropped})
    return " ".join([*words, _notes(entry, common)]).strip()


IMPORTING = Q(state=Entry.State.SKIPPED, reading_data__isnull=True)
FAILED = Q(state=Entry.State.FAILED)


def common_notes(entries: QuerySet[Entry]) -> list[dict[str, Any]]:
    """The notes that every document has, if there are several. They are said once and not listed."""
    read = entries.filter(state__in=(Entry.State.ROWS, Entry.State.NO_ROWS))
    first = list(read.values_list("reading_data__notes", flat=True)[:FEWEST_ALIKE])
    if len(first) < FEWEST_ALIKE or not all(first):
        return []
    return [note for note in first[0] if not read.exclude(reading_data__contains={"notes": [note]}).exists()]


def document_lists(entries: QuerySet[Entry], most: int | None, common: list[dict[str, Any]]) -> list[Listing]:
    """Problems first. Only a document with rows and nothing to remark on is in none of the lists."""
    noted = Q(reading_data__has_key="notes") & ~Q(reading_data__notes=common)
    notes, how_read = partial(_notes, common=common), partial(_how_read, common=common)
    skipped = Q(state=Entry.State.SKIPPED, reading_data__isnull=False)
    kinds: list[tuple[str, Q, Callable[[Entry], str], bool]] = [
        (_("Could not be read"), FAILED, lambda entry: entry.reason, True),
        (_("Still being imported"), IMPORTING, lambda entry: "", True),
        (_("Partly read (rows may be missing)"), Q(partial=True), lambda entry: "", True),
        (_("To check"), noted & ~Q(state=Entry.State.SKIPPED), notes, True),
        (_("No rows from"), Q(state=Entry.State.NO_ROWS), how_read, False),
        (_("Skipped"), skipped, lambda entry: entry.reason, False),
    ]
    lists = []
    for title, condition, detail, problem in kinds:
        found = entries.filter(condition)
        if items := [Item(e.document.path, detail(e), e.document_id) for e in found[:most].iterator(1000)]:
            more = found.count() - len(items) if len(items) == most else 0
            lists.append(Listing(title, items, problem, more))
    return lists


def breakdown(entries: QuerySet[Entry], most: int | None, *, counted: bool) -> list[Listing]:
    """Where the selected documents lie. Counts are left out where the entries are only the first of more."""
    places = list(entries.values_list("document__path", "document__collection__title"))
    years = [str(found[0]) if (found := years_in_path(path)) else _("no year") for path, _title in places]

    def listing(title: str, names: Iterable[str]) -> Listing:
        counts = sorted(Counter(names).items())
        items = [Item(name, documents_in_words(count) if counted else "") for name, count in counts[:most]]
        return Listing(title, items, more=len(counts) - len(items))

    lists = [
        listing(_("By folder"), (path.rpartition("/")[0] or _("top level") for path, _title in places)),
        listing(_("By year in the path"), years),
        listing(_("By collection"), (title for _path, title in places)),
    ]
    return [each for each in lists if each.items]
