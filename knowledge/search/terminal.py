"""Lets a command wait until a collection is searchable."""

import time

from django.db.models import Q

from host.terminal import progress_bar
from jobs.runs import OPEN_STATES
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.search.backfill import catch_up
from knowledge.search.embedder_choice import progress_of
from knowledge.search.models import CollectionIndex

POLL_SECONDS = 0.1
# Counting reads the whole collection. A log gets a line now and then instead of a bar.
COUNT_SECONDS = 2
LINE_SECONDS = 15


def wait_until_searchable(collection: Collection) -> list[str]:
    """Returns what the user should know if not everything could be indexed and embedded."""
    catch_up(collection.pk)
    scope = Scope.for_system(collection)
    is_open = Q(indexing__state__in=OPEN_STATES) | Q(embedding__state__in=OPEN_STATES)
    with progress_bar() as bar:
        console = bar.console
        task = bar.add_task("Embedding chunks", total=None)
        due = time.monotonic() + (0 if console.is_terminal else LINE_SECONDS)
        while CollectionIndex.objects.filter(is_open, pk=collection.pk).exists():
            if time.monotonic() >= due:
                progress = progress_of(scope, collection)
                bar.update(task, total=progress.chunks, completed=progress.embedded_chunks)
                if not console.is_terminal:
                    console.print(f"Embedded {progress.embedded_chunks} of {progress.chunks} chunks.")
                due = time.monotonic() + (COUNT_SECONDS if console.is_terminal else LINE_SECONDS)
            time.sleep(POLL_SECONDS)
    progress, notes = progress_of(scope, collection), []
    if progress.unindexed_documents:
        notes.append(f"Not indexed yet: {progress.unindexed_documents} documents. Run this command again.")
    if left := progress.chunks - progress.embedded_chunks:
        notes.append(
            f"{left} of {progress.chunks} chunks are found by keywords only. {progress.reason}".strip()
        )
    return notes
