"""What the knowledge pages list, in a number of queries that does not grow with the list."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, Q, QuerySet

from knowledge.failures import problem_of
from knowledge.models import Collection, Content, Document, Folder, Role
from knowledge.permissions import granted, has_role
from knowledge.scope import Scope
from knowledge.source_lock import is_mirror
from tenants.models import Member

PAGE = 100
STATES = {
    "importing": Q(content__state=Content.State.IMPORTING) | Q(incoming__isnull=False),
    "failed": Q(content__state=Content.State.FAILED, incoming__isnull=True),
    "not_replaced": Q(content__state=Content.State.READY) & ~Q(replacement_failure=""),
}


@dataclass(frozen=True)
class DocumentCounts:
    total: int = 0
    importing: int = 0
    failed: int = 0
    not_replaced: int = 0


@dataclass(frozen=True)
class FolderEntry:
    folder: Folder
    counts: DocumentCounts
    editable: bool


@dataclass(frozen=True)
class DocumentEntry:
    document: Document
    # Its path below the folder that is shown.
    name: str
    editable: bool

    @property
    def importing(self) -> bool:
        return bool(self.document.incoming_id) or self.document.content.state == Content.State.IMPORTING

    @property
    def failure(self) -> str | None:
        return problem_of(self.document)


@dataclass(frozen=True)
class FolderListing:
    folders: list[FolderEntry]
    documents: list[DocumentEntry]
    page: Page[int]
    # Counts for everything below the folder.
    counts: DocumentCounts


def _count_documents(documents: QuerySet[Document], by: str) -> dict[int | None, DocumentCounts]:
    counts = {state: Count("pk", filter=condition) for state, condition in STATES.items()}
    groups: Any = documents.values(by).annotate(total=Count("pk"), **counts)
    return {
        group[by]: DocumentCounts(group["total"], *(group[state] for state in STATES)) for group in groups
    }


def collections_of(scope: Scope) -> list[tuple[Collection, DocumentCounts]]:
    counts_by_id = _count_documents(scope.documents(), "collection_id")
    listed = scope.collections().filter(listed=True)
    by_title = sorted(listed, key=lambda collection: collection.title.casefold())
    return [(collection, counts_by_id.get(collection.pk, DocumentCounts())) for collection in by_title]


class _Rights:
    """Which entries below a folder the member may edit, by the rule of `permissions.nearest_restriction`."""

    def __init__(self, member: Member, folder: Folder, below: Scope, documents: list[Document]) -> None:
        self.followed = is_mirror(folder.collection_id)
        self.inherited = has_role(member, folder, Role.EDITOR)
        restricted = below.folders().filter(restricted=True)
        self.restricted = set(restricted.values_list("pk", flat=True))
        self.folders = set(
            restricted.filter(granted(Folder, member, Role.EDITOR)).values_list("pk", flat=True)
        )
        own = below.documents().filter(pk__in=[document.pk for document in documents if document.restricted])
        self.documents = set(own.filter(granted(Document, member, Role.EDITOR)).values_list("pk", flat=True))

    def for_folder(self, folder: Folder) -> bool:
        nearest = next((pk for pk in reversed(folder.lineage) if pk in self.restricted), None)
        return not self.followed and (self.inherited if nearest is None else nearest in self.folders)

    def for_document(self, document: Document) -> bool:
        if document.restricted:
            return not self.followed and document.pk in self.documents
        return self.for_folder(document.folder)


def list_folder(
    member: Member, folder: Folder, *, page: int = 1, words: str = "", state: str = ""
) -> FolderListing:
    """A page of the folder's folders and then its documents, or of the matching documents at any depth."""
    below = Scope.for_member(member).narrow(folder=folder)
    folders = below.folders().filter(parent=folder).order_by("path")
    documents = below.documents().select_related("content", "folder").order_by("path")
    if words.strip() or state in STATES:
        folders = folders.none()
        documents = documents.filter(
            STATES.get(state, Q()), *(Q(path__icontains=w) for w in words.split()[:10])
        )
    else:
        documents = documents.filter(folder=folder)

    # The next step of a document's lineage is the subfolder that it lies in.
    counts_by_id = _count_documents(below.documents(), f"folder__lineage__{len(folder.lineage)}")
    # Counted before the rows are read: the page refreshes only while the count shows an import, so a file
    # that finishes between the two must not be left as being read.
    folder_count = folders.count()
    shown = Paginator(range(folder_count + documents.count()), PAGE).get_page(max(page, 1))
    start = (shown.number - 1) * PAGE
    on_page = list(documents[max(start - folder_count, 0) : max(start + PAGE - folder_count, 0)])
    rights = _Rights(member, folder, below, on_page)
    return FolderListing(
        [
            FolderEntry(child, counts_by_id.get(child.pk, DocumentCounts()), rights.for_folder(child))
            for child in folders[start : start + PAGE]
        ],
        [
            DocumentEntry(found, found.path.removeprefix(f"{folder.path}/"), rights.for_document(found))
            for found in on_page
        ],
        shown,
        DocumentCounts(
            sum(counts.total for counts in counts_by_id.values()),
            sum(counts.importing for counts in counts_by_id.values()),
            sum(counts.failed for counts in counts_by_id.values()),
            sum(counts.not_replaced for counts in counts_by_id.values()),
        ),
    )
