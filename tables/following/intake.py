"""Gives a table an entry for each document that fits its selection, and removes those that have left.

Only documents that have arrived, changed or moved since they were last examined are looked at.
"""

from dataclasses import dataclass, field

from django.db import connection
from django.db.models import BigIntegerField, Exists, Func, OuterRef, Q, QuerySet

from extraction.models import Entry
from extraction.plan import Selection
from extraction.planning.selection import resolve
from extraction.planning.years import own_years, undated
from knowledge.failures import failure_of
from knowledge.models import Content, Document
from knowledge.scope import Scope
from tables.following.models import Examined, Following
from tables.following.places import Area, extraction_of

# Documents per step. Dating opens each of them.
EXAMINED_AT_ONCE, DATED_AT_ONCE = 2000, 200
# The position of an entry whose document is not yet known to fit, as it is not imported or not dated.
UNDECIDED = 0

_LOCK = """
SELECT document.id FROM knowledge_document document
JOIN knowledge_content content ON content.id = document.content_id
WHERE document.id = ANY(%s) ORDER BY document.id FOR KEY SHARE OF document, content
"""


class _Mark(Func):
    template = "hashtextextended(concat_ws('/', %(expressions)s), 0)"
    output_field = BigIntegerField()


_MARK = _Mark("collection_id", "content_id", "content__state", "path")


def own_entries(following: Following) -> QuerySet[Entry]:
    """For a query of documents: the entry of each one's present content."""
    return extraction_of(following).entries.filter(document=OuterRef("pk"), content=OuterRef("content_id"))


def unexamined(area: Area, scope: Scope) -> QuerySet[Document]:
    """`scope` is what the table may read. Other documents can leave it, but none comes in."""
    following, entries = area.following, own_entries(area.following)
    known = Examined.objects.filter(following=following, document=OuterRef("pk"), mark=OuterRef("mark"))
    if following.table.follow:
        wanted = Q(pk__in=scope.documents().values("pk")) | Q(Exists(entries))
    else:
        wanted = Q(Exists(entries.filter(position=UNDECIDED)))
    return area.documents().annotate(mark=_MARK).filter(~Exists(known), wanted)


def departed(area: Area) -> QuerySet[Entry]:
    """The entries whose document has been replaced, or has left the places of a table that follows."""
    following = area.following
    documents = area.documents() if following.table.follow else Document.objects.all()
    present = documents.filter(pk=OuterRef("document_id"), content_id=OuterRef("content_id"))
    return extraction_of(following).entries.filter(~Exists(present))


def next_documents(area: Area, scope: Scope) -> list[int]:
    """Those for the next step, dated if the table selects by year. That takes time, so hold no lock."""
    years = extraction_of(area.following).plan.selection.years
    ids = unexamined(area, scope).order_by("pk").values_list("pk", flat=True)
    batch = list(ids[: DATED_AT_ONCE if years else EXAMINED_AT_ONCE])
    if years:
        ready = Document.objects.filter(pk__in=batch, content__state=Content.State.READY)
        found = ready.values_list("pk", "content_id", "path", "folder__lineage")
        fitting = ((pk, content) for pk, content, path, lineage in found if area.fits(path, lineage))
        own_years(area.scope, fitting)
    return batch


@dataclass
class _Found:
    document: int
    content: int
    collection: int
    state: str
    mark: int
    path: str
    lineage: list[int]
    taken: bool = False
    recheck: bool = False
    undated: bool = False


@dataclass
class Intake:
    """The changes to a locked table's entries."""

    area: Area
    # Whether the documents come after the table was made.
    is_new: bool = True
    # The entries whose rows or status a viewer sees differently now.
    changed: list[int] = field(default_factory=list)

    def drop_departed(self) -> None:
        gone = dict(departed(self.area).values_list("pk", "document_id"))
        self.area.following.examined.filter(document__in=gone.values()).delete()
        self._drop(list(gone))

    def _drop(self, entries: list[int]) -> None:
        Entry.objects.filter(pk__in=entries).delete()
        self.changed += entries

    def examine(self, document_ids: list[int]) -> None:
        following = self.area.following
        with connection.cursor() as cursor:
            cursor.execute(_LOCK, [document_ids])
        documents = self.area.documents().filter(pk__in=document_ids).order_by("path", "pk")
        wanted = ("pk", "content_id", "collection_id", "content__state", _MARK, "path", "folder__lineage")
        found = [_Found(*values) for values in documents.values_list(*wanted)]
        self._select([each for each in found if self.area.fits(each.path, each.lineage)])
        self._enter(found)
        Examined.objects.bulk_create(
            [
                Examined(following=following, document_id=f.document, mark=f.mark)
                for f in found
                if not f.undated
            ],
            update_conflicts=True,
            unique_fields=["following", "document"],
            update_fields=["mark"],
        )

    def _select(self, in_place: list[_Found]) -> None:
        asked = extraction_of(self.area.following).plan.selection
        ready = {each.document: each for each in in_place if each.state == Content.State.READY}
        for each in in_place:
            each.taken = True
        if not (asked.years or asked.terms):
            return
        if asked.years:
            missing = {content for _pk, content in undated((pk, one.content) for pk, one in ready.items())}
            for each in list(ready.values()):
                if each.content in missing:
                    ready.pop(each.document).undated = True
        entries = extraction_of(self.area.following).entries.filter(document__in=ready)
        corrected = set(entries.exclude(unjudged=[]).values_list("content_id", flat=True))
        scope, selection = self.area.scope.only(list(ready)), Selection(years=asked.years, terms=asked.terms)
        resolved = resolve(scope, selection, of_any_year=corrected, of_any_term=corrected)
        if self.area.following.places.with_left_out:
            resolved = resolved.with_left_out()
        recheck = {candidate.document: candidate.recheck for candidate in resolved.selected}
        for pk, each in ready.items():
            each.taken, each.recheck = pk in recheck, recheck.get(pk, False)

    def _enter(self, found: list[_Found]) -> None:
        extraction = extraction_of(self.area.following)
        present = extraction.entries.filter(document__in=[each.document for each in found])
        entries = {entry.document_id: entry for entry in present.defer("reading_data")}
        failed = Content.objects.in_bulk([f.content for f in found if f.state == Content.State.FAILED])
        added: list[Entry] = []
        decided: list[Entry] = []
        leaving = []
        for each in found:
            entry = entries.get(each.document)
            if entry and (not each.taken or entry.content_id != each.content):
                leaving.append(entry.pk)
                entry = None
            if not each.taken or (entry and entry.position != UNDECIDED):
                continue
            if entry is None:
                entry = Entry(extraction=extraction, document_id=each.document, content_id=each.content)
                entry.is_new = self.is_new
            (decided if entry.pk else added).append(entry)
            entry.recheck, entry.state, entry.reason = each.recheck, Entry.State.WAITING, ""
            if each.content in failed:
                entry.state, entry.reason = Entry.State.FAILED, failure_of(failed[each.content]) or ""
            elif each.state == Content.State.READY and not each.undated:
                extraction.reached += 1
                entry.position = extraction.reached
        self._drop(leaving)
        Entry.objects.bulk_create(added, batch_size=1000)
        Entry.objects.bulk_update(decided, ["recheck", "state", "reason", "position"], batch_size=200)
        self.changed += [entry.pk for entry in (*added, *decided) if entry.state == Entry.State.FAILED]

    def save(self, scope: Scope) -> None:
        """Notes the number of entries, and the collections without which the table cannot go on."""
        extraction = extraction_of(self.area.following)
        used = extraction.entries.values_list("document__collection_id", flat=True).distinct()
        needed = scope.collections().filter(pk__in={*extraction.collections, *used})
        extraction.collections = sorted(needed.values_list("pk", flat=True))
        extraction.total = extraction.entries.count()
        extraction.save(update_fields=["collections", "total", "reached"])
