"""Makes a table from documents and columns, and lets one that was saved from an answer read on."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.models import Thread
from agents.run_data import AnswerData
from extraction.conditions import COMPARISONS
from extraction.facts import facts_of
from extraction.models import Entry, Extraction
from extraction.pipeline.outcomes import storable
from extraction.pipeline.visible_rows import Findings
from extraction.plan import MOST_COLUMNS, Plan
from extraction.planning.planner import Request
from extraction.planning.selection import folder_patterns, named_collections, resolve
from knowledge.models import Collection, Document, Folder
from knowledge.scope import Scope, not_available
from parsing.values.text_search import fold
from tables.following.intake import EXAMINED_AT_ONCE, UNDECIDED, Intake, unexamined
from tables.following.models import Following, Picked, Places
from tables.following.places import Area, following_of, reading_scope
from tables.following.runs import refresh
from tables.results.changes import changed
from tables.results.models import LONGEST_TITLE, Table
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member

MOST_CONDITIONS = 20
LONGEST_TEXT = 500


def checked_title(title: str) -> str:
    title = " ".join(title.replace("\x00", "").split())
    if not 0 < len(title) <= LONGEST_TITLE:
        raise Refusal(_("Give the table a title of up to %(count)s characters.") % {"count": LONGEST_TITLE})
    return title


def check_plan(plan: Plan) -> None:
    names = [fold(column.name).strip() for column in plan.columns]
    conditions = plan.row_conditions + plan.document_conditions
    if not plan.record.strip():
        raise Refusal(_("Say what one row is, such as “invoice line” or “contract”."))
    if not plan.columns_to_read or len(names) > MOST_COLUMNS or len(conditions) > MOST_CONDITIONS:
        message = _("A table has 1 to %(columns)s columns and at most %(conditions)s conditions.")
        raise Refusal(message % {"columns": MOST_COLUMNS, "conditions": MOST_CONDITIONS})
    if not all(names) or len(set(names)) < len(names):
        raise Refusal(_("Each column needs a name of its own."))
    texts = [plan.record, *(text for c in plan.columns for text in (c.name, c.description))]
    texts += [text for c in conditions for text in (c.text, c.subject, " ".join(c.values))]
    if max(map(len, texts)) > LONGEST_TEXT:
        raise Refusal(
            _("A name or condition may have at most %(limit)s characters.") % {"limit": LONGEST_TEXT}
        )
    for condition in conditions:
        if condition.operator in COMPARISONS and not (condition.subject and condition.values):
            raise Refusal(
                _("The comparison “%(text)s” needs a column and a value.") % {"text": condition.text}
            )


@transaction.atomic
def create_table(
    *,
    actor: Member,
    title: str,
    plan: Plan,
    collections: Iterable[Collection] = (),
    folders: Iterable[Folder] = (),
    documents: Iterable[Document] = (),
    follow: bool = True,
) -> Table:
    """The actor owns it. It reads all that lies in any of the places and fits the plan's selection."""
    title, scope = checked_title(title), Scope.for_member(actor).listed()
    check_plan(plan)
    picked, inside = Picked(), set()
    for ids, places, readable in (
        (picked.collections, list(collections), scope.collections()),
        (picked.folders, list(folders), scope.folders()),
        (picked.documents, list(documents), scope.documents()),
    ):
        ids += readable.filter(pk__in=[place.pk for place in places]).values_list("pk", flat=True)
        if missing := next((place for place in places if place.pk not in ids), None):
            raise not_available(missing.pk)
        inside |= {place.pk if isinstance(place, Collection) else place.collection_id for place in places}
    if not inside:
        raise Refusal(_("Choose the collections, folders or documents that the table is to read."))
    if Collection.objects.filter(pk__in=inside, datasets=True).exists():
        raise Refusal(_("A dataset collection has no documents to take tables from."))
    extraction = Extraction.objects.create(
        request=title, plan_data=storable(plan), collections=sorted(inside)
    )
    table = Table.objects.create(title=title, owner=actor, follow=follow, extraction=extraction)
    places_of_plan = _selected(plan, scope.narrow(collections=inside), Places(picked=picked))
    Following.objects.create(table=table, places_data=places_of_plan.model_dump())
    audit(actor, "table.saved", table=table.pk)
    take_first_documents(table)
    return table


def take_first_documents(table: Table) -> None:
    """Also for a table that does not follow. None of them counts as new."""
    following = following_of(table=table)
    following.table.follow = True
    _examine_all(following, is_new=False)


def _examine_all(following: Following, *, is_new: bool) -> None:
    """At once, so that the number of waiting documents is right from the start. Dating is left to the run."""
    scope, intake = reading_scope(following), Intake(Area(following), is_new=is_new)
    intake.drop_departed()
    ids = list(unexamined(intake.area, scope).order_by("path", "pk").values_list("pk", flat=True))
    for first in range(0, len(ids), EXAMINED_AT_ONCE):
        intake.examine(ids[first : first + EXAMINED_AT_ONCE])
    intake.save(scope)
    changed(following.table, entries=intake.changed)
    refresh(following.table)


def _selected(plan: Plan, scope: Scope, places: Places) -> Places:
    """Fixes what the plan's names of collections and folders stand for, which could else change."""
    if plan.selection.collections:
        named = set().union(*(named_collections(scope, name) for name in plan.selection.collections))
        places.named = sorted(named if places.named is None else named.intersection(places.named))
        scope = scope.narrow(collections=places.named)
    if plan.selection.folders:
        paths = list(scope.documents().values_list("path", flat=True))
        places.patterns = [one for name in plan.selection.folders for one in folder_patterns(paths, name)]
        wanted = {fold(name).strip("/") for name in plan.selection.folders}
        at_any_depth = tuple(f"/{name}" for name in wanted if f"**/{name}/**" in places.patterns)
        places.folders = [
            pk
            for pk, path in scope.folders().exclude(path="").values_list("pk", "path")
            if fold(path) in wanted or fold(path).endswith(at_any_depth)
        ]
    return places


def prepare_copies(entries: QuerySet[Entry]) -> None:
    """An answer leaves a document that was still being imported out, and a saved table waits for it."""
    entries.update(unread_columns=[])
    entries.filter(position=UNDECIDED, reading_data__isnull=False).update(position=1)
    entries.filter(position=UNDECIDED).update(state=Entry.State.WAITING, reason="")


def places_of_request(request: Request) -> Places:
    """Where a chat's request may look."""
    data = AnswerData.of(request.run)
    attachments = Thread.objects.get(pk=data.thread).attachments_id
    attached = request.scope.documents().filter(collection=attachments or 0).values_list("pk", flat=True)
    places = Places(attached=sorted(attached), named=request.referred.ids, narrowing=data.narrowing)
    places.attachments = [attachments] if attachments and places.attached else []
    if request.files and not request.referred.everywhere:
        places.named = places.named or places.attachments
    return places


def create_for_request(request: Request, title: str, plan: Plan, places: Places) -> Table:
    """A saved table in place of an answer's. It reads as the thread's profile."""
    data, actor = AnswerData.of(request.run), request.run.member
    check_plan(plan)
    inside = sorted({candidate.collection for candidate in resolve(request.scope, plan.selection).selected})
    extraction = Extraction.objects.create(request=title, plan_data=storable(plan), collections=inside)
    table = Table.objects.create(title=title, owner=actor, extraction=extraction)
    places = _selected(plan, request.scope, places.model_copy(update={"collections": inside}))
    Following.objects.create(
        table=table, profile_id=data.profile, settings=data.settings, places_data=places.model_dump()
    )
    audit(actor, "table.saved", table=table.pk)
    take_first_documents(table)
    return table


def follow_answer(table: Table, findings: Findings) -> None:
    """For a table that has just got a copy of the answer's entries. It reads on as the answer's profile."""
    original, data = findings.extraction, AnswerData.of(findings.chat_answer.run)
    thread = Thread.objects.get(pk=data.thread)
    attached = original.entries.filter(document__collection=thread.attachments_id or 0)
    places = Places(
        collections=original.collections,
        attachments=[thread.attachments_id] if thread.attachments_id else [],
        attached=sorted(set(attached.values_list("document_id", flat=True))),
        named=original.references,
        narrowing=data.narrowing,
        with_left_out=facts_of(original.answers.earliest("pk")).with_left_out,
    )
    Following.objects.create(
        table=table, profile=thread.profile, settings=data.settings, places_data=places.model_dump()
    )
    following = following_of(table=table)
    if not places.with_left_out:
        scope = Area(following).scope.shared_with(thread.member)
        following.places_data = _selected(original.plan, scope, following.places).model_dump()
    following.save()
    try:
        _examine_all(following_of(table=table), is_new=True)
    except Refusal:
        # It is saved all the same, and says why it does not read on.
        return
