"""What the commands of the knowledge app share: finding their target, and importing with a progress bar."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from django.core.management.base import CommandParser

from host.terminal import progress_bar
from jobs.models import Job, Run
from knowledge.documents import Opener
from knowledge.imports import LOAD, READ, Import, files_of, files_under, import_batches
from knowledge.models import Collection, Folder
from knowledge.scope import Scope, not_available
from tenants.models import Member

if TYPE_CHECKING:
    from rich.progress import Progress

RUNS_AHEAD = 20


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
    return Import.joined(import_with_progress(actor=actor, collection=collection, files=files_under(source)))


def import_with_progress(
    *, actor: Member | None, collection: Collection, files: Iterable[tuple[str, Opener]]
) -> Iterator[Import]:
    """Ends when all are read. It stores only a little ahead, since each claim ranks all waiting runs."""
    with reading_progress() as progress:
        for batch in import_batches(actor, collection, files):
            yield batch
            progress.add(batch.runs)
            progress.wait(open_runs=RUNS_AHEAD)


class ReadingProgress:
    def __init__(self, bar: "Progress") -> None:
        self._bar, self._task = bar, bar.add_task("Reading files", total=None)
        self._open: list[UUID] = []
        self._total = 0

    def add(self, runs: list[Run]) -> None:
        self._open += [run.pk for run in runs]
        self._total += self._files(run__in=runs)

    def _files(self, **which: object) -> int:
        if not self._bar.console.is_terminal:
            return 0
        return sum(len(files_of(job)) for job in Job.objects.filter(kind__in=(READ, LOAD), **which))

    def wait(self, *, open_runs: int = 0) -> None:
        while len(self._open) > open_runs:
            jobs = Job.objects.filter(run__in=self._open, state__in=Job.OPEN)
            self._open = list(jobs.values_list("run_id", flat=True).distinct())
            waiting = self._files(run__in=self._open, state__in=Job.OPEN)
            self._bar.update(self._task, total=self._total, completed=max(0, self._total - waiting))
            if len(self._open) > open_runs:
                # Polling gets slower with each run, so do it less often while many are open.
                time.sleep(min(0.05 + len(self._open) / 100, 1))


@contextmanager
def reading_progress() -> Iterator[ReadingProgress]:
    """Waits at the end for the runs that were added."""
    with progress_bar() as bar:
        yield (progress := ReadingProgress(bar))
        progress.wait()
