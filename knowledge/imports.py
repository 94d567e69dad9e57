"""An import: a run whose jobs each read one large file or several small ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from jobs.events import emit_each
from jobs.models import Job, Run
from jobs.registry import RunData
from jobs.runs import add_jobs, starting
from knowledge.archives import with_archives_unpacked
from knowledge.documents import Opener, put_documents, set_content
from knowledge.models import Collection, Content, Document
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
# What one job reads at most. A job's claim and commit take longer than reading a short file.
READ_AT_ONCE, READ_AT_ONCE_BYTES = 25, 2 * 2**20
# Up to so many files get a job each, to be read side by side: somebody is probably waiting for them.
FEW_FILES = 12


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

    @classmethod
    def joined(cls, batches: Iterable["Import"]) -> "Import":
        result = cls()
        for batch in batches:
            result.documents += batch.documents
            result.refused += batch.refused
            result.runs += batch.runs
            result.first_refusal = result.first_refusal or batch.first_refusal
        return result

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
    return Import.joined(import_batches(actor, collection, files, parent=parent, keep_both=keep_both))


def import_batches(
    actor: Member | None,
    collection: Collection,
    files: Iterable[tuple[str, Opener]],
    *,
    parent: Run | None = None,
    keep_both: bool = False,
) -> Iterator[Import]:
    """The same for any number of files, a transaction at a time."""
    remaining = with_archives_unpacked(files)
    while batch := list(islice(remaining, BATCH)):
        result = Import()
        with transaction.atomic(), batched_fsync():
            # Imports lock contents in the order of their files, so two at once could deadlock.
            Collection.objects.select_for_update(no_key=True).get(pk=collection.pk)
            put = put_documents(actor=actor, collection=collection, files=batch, keep_both=keep_both)
            for (path, _opener), outcome in zip(batch, put, strict=True):
                if isinstance(outcome, Refusal):
                    result.refused.append((path, str(outcome)))
                    result.first_refusal = result.first_refusal or outcome
                else:
                    result.documents.append(outcome)
            result.runs = start_reading(
                actor=actor, collection=collection, documents=result.documents, parent=parent
            )
        yield result


def start_reading(
    *, actor: Member | None, collection: Collection, documents: Iterable[Document], parent: Run | None = None
) -> list[Run]:
    """One run for those of the documents that wait to be read, or none."""
    contents = ((document.incoming or document.content, document) for document in documents)
    unread = {
        content: document.pk for content, document in contents if content.state == Content.State.IMPORTING
    }
    if not unread:
        refresh_supplied_tables()
        return []
    with starting(IMPORT, member=actor, data=CollectionData(collection=collection.pk), parent=parent) as run:
        most = 1 if collection.datasets or len(unread) <= FEW_FILES else READ_AT_ONCE
        add_jobs(run, LOAD if collection.datasets else READ, map(job_for, _batches(unread, most)))
    return [run]


def _batches(unread: Mapping[Content, int], most: int) -> Iterator[dict[int, int]]:
    batch: dict[int, int] = {}
    size = 0
    for content, document in unread.items():
        if batch and (len(batch) == most or size + content.size > READ_AT_ONCE_BYTES):
            yield batch
            batch, size = {}, 0
        batch[content.pk] = document
        size += content.size
    yield batch


def job_for(files: Mapping[int, int]) -> dict[str, Any]:
    """A job's arguments, from each content with the document that brought it."""
    (content, document), *more = files.items()
    return {"content": content, "document": document} | ({"more": more} if more else {})


def files_of(read: Job) -> dict[int, int]:
    return dict([(read.args["content"], read.args["document"]), *read.args.get("more", ())])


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


def finish_reading(run: Run, read: Job, contents: Sequence[Content], failures: Mapping[int, Failure]) -> None:
    """Saves the parsing results of contents from `lock_contents`. On success they replace older ones."""
    by_id, documents = {content.pk: content for content in contents}, files_of(read)
    for content in contents:
        if content.state == Content.State.IMPORTING and (failure := failures.get(content.pk)):
            content.state = Content.State.FAILED
            content.failure, content.failure_detail = failure.code, storable(failure.detail)
            content.save()
    events = [{"document": documents[content.pk], "state": content.state} for content in contents]
    awaiting = Document.objects.filter(incoming__in=by_id).select_related("content").order_by("pk")
    for document in awaiting:
        set_content(actor=run.member, document=document, content=by_id[document.incoming_id or 0])
    emit_each(run, "document_read", events)
