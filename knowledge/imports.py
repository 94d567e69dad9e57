"""An import: a run with one job for each file that has to be read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from jobs.events import emit
from jobs.models import Job, Run
from jobs.registry import RunData
from jobs.runs import add_jobs, starting
from knowledge.archives import with_archives_unpacked
from knowledge.documents import Opener, put_document, set_content
from knowledge.models import Collection, Content, Document, Folder
from knowledge.storage import batched_fsync
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.errors import Refusal
from tenants.models import Member
from tenants.storable import storable

IMPORT = "knowledge.import"
READ = "knowledge.read"
# The job for the files of a dataset collection, in `knowledge.datasets.load_job`.
LOAD = "datasets.load"
READ_SECONDS = 600
READ_MEMORY_BYTES = 1536 * 2**20
# Files per transaction: few enough that reading starts soon, and that an interrupted import keeps its work.
BATCH = 50


class CollectionData(RunData):
    """The input of a run that works on one collection."""

    collection: int


@dataclass(frozen=True)
class Failure:
    code: str
    detail: str = ""


@dataclass
class Import:
    documents: list[Document] = field(default_factory=list)
    # Path and reason of each file that could not even become a document.
    refused: list[tuple[str, str]] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    first_refusal: Refusal | None = None

    def raise_refusal(self) -> None:
        """For callers that want all files or none."""
        if self.first_refusal:
            raise self.first_refusal


def import_files(
    *,
    actor: Member | None,
    collection: Collection,
    files: Iterable[tuple[str, Opener]],
    parent: Run | None = None,
    keep_both: bool = False,
) -> Import:
    """Store the files and start reading those that are new. Each reading emits `document_read`."""
    result = Import()
    remaining = with_archives_unpacked(files)
    while batch := list(islice(remaining, BATCH)):
        with transaction.atomic(), batched_fsync():
            # Imports lock contents in the order of their files, so two at once could deadlock.
            Collection.objects.select_for_update(no_key=True).get(pk=collection.pk)
            documents = []
            writable: dict[str, Folder] = {}
            for path, opener in batch:
                try:
                    document = put_document(
                        actor=actor,
                        collection=collection,
                        path=path,
                        opener=opener,
                        writable=writable,
                        keep_both=keep_both,
                    )
                except Refusal as refusal:
                    result.refused.append((path, str(refusal)))
                    result.first_refusal = result.first_refusal or refusal
                    continue
                documents.append(document)
                # A restricted document's own roles say nothing about its folder.
                if (
                    not document.restricted
                    and (parent_path := document.path.rpartition("/")[0]) not in writable
                ):
                    writable[parent_path] = document.folder
            result.documents += documents
            result.runs += start_reading(
                actor=actor, collection=collection, documents=documents, parent=parent
            )
    return result


def start_reading(
    *, actor: Member | None, collection: Collection, documents: Iterable[Document], parent: Run | None = None
) -> list[Run]:
    """One run for those of the documents that wait to be read, or none."""
    contents = ((document.incoming or document.content, document) for document in documents)
    unread = {
        content.pk: {"content": content.pk, "document": document.pk}
        for content, document in contents
        if content.state == Content.State.IMPORTING
    }
    if not unread:
        refresh_supplied_tables()
        return []
    with starting(IMPORT, member=actor, data=CollectionData(collection=collection.pk), parent=parent) as run:
        add_jobs(run, LOAD if collection.datasets else READ, unread.values())
    return [run]


def files_under(root: Path) -> Iterator[tuple[str, Opener]]:
    """A file, or the files below a folder except hidden ones, with their relative paths."""
    if not root.exists():
        raise Refusal(_("There is no file or folder “%(path)s”.") % {"path": root})
    if root.is_file():
        yield root.name, _opener(root)
        return
    yield from _walk(root, "", {root.resolve()})


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def _walk(folder: Path, prefix: str, above: set[Path]) -> Iterator[tuple[str, Opener]]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:
        # Opening it fails as well, which lists the folder with that reason.
        yield prefix.rstrip("/") or folder.name, _opener(folder)
        return
    for entry in entries:
        if entry.is_dir():
            if entry.resolve() not in above:
                yield from _walk(entry, f"{prefix}{entry.name}/", above | {entry.resolve()})
        elif entry.is_file() or not entry.exists():
            yield prefix + entry.name, _opener(entry)


def finish_reading(run: Run, read: Job, content: Content, failure: Failure | None) -> None:
    """Saves the parsing result of a content from `lock_content`. On success it replaces older ones."""
    if content.state == Content.State.IMPORTING and failure:
        content.state = Content.State.FAILED
        content.failure, content.failure_detail = failure.code, storable(failure.detail)
        content.save()
    for document in Document.objects.filter(incoming=content.pk).select_related("content"):
        set_content(actor=run.member, document=document, content=content)
    emit(run, "document_read", document=read.args["document"], state=content.state)
