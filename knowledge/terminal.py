"""What the commands of the knowledge app share: finding their target, and importing with a progress bar."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management.base import CommandParser

from host.terminal import progress_bar
from jobs.models import Job, Run
from knowledge.documents import Opener
from knowledge.imports import Import, files_under, import_files
from knowledge.models import Collection, Folder
from knowledge.scope import Scope, not_available
from tenants.models import Member


def collection_named(name: str) -> Collection:
    """For the operator, who needs no grant."""
    if collection := Collection.objects.filter(name=name, listed=True).first():
        return collection
    raise not_available(name)


def add_target_arguments(parser: CommandParser) -> None:
    parser.add_argument("email")
    parser.add_argument("--collection", required=True, metavar="NAME")
    parser.add_argument("--folder", metavar="PATH", help="a restricted folder instead of the collection")


def target_named(collection_name: str, folder_path: str | None) -> Collection | Folder:
    collection = collection_named(collection_name)
    return Scope.for_system(collection).folder(collection, folder_path) if folder_path else collection


def import_and_wait(*, actor: Member | None, collection: Collection, source: Path) -> Import:
    """Import a file or folder, and return when every file has been read or has failed."""
    return import_with_progress(actor=actor, collection=collection, files=files_under(source))


def import_with_progress(
    *, actor: Member | None, collection: Collection, files: Iterable[tuple[str, Opener]]
) -> Import:
    with reading_progress() as runs:
        result = import_files(actor=actor, collection=collection, files=files)
        runs += result.runs
    return result


@contextmanager
def reading_progress() -> Iterator[list[Run]]:
    """Waits at the end for the runs that were added to the list."""
    runs: list[Run] = []
    with progress_bar() as bar:
        task = bar.add_task("Reading files", total=None)
        yield runs
        jobs = Job.objects.filter(run__in=runs)
        while waiting := jobs.filter(state__in=Job.OPEN).count():
            if bar.console.is_terminal:
                total = jobs.count()
                bar.update(task, total=total, completed=total - waiting)
            # Counting gets slower with each file, so poll less often while many are waiting.
            time.sleep(min(0.05 + waiting / 200, 1))
