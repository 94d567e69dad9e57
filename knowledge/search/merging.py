"""The run that merges a tenant's term lists into segments. It only makes searches faster."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, F, Func, IntegerField, OuterRef, Q, QuerySet
from django.utils import timezone

from jobs.models import Queue, Run
from jobs.runs import add_job, starting
from jobs.work import Work, job
from knowledge.search.models import Segment, TermList

MERGE = "search.merge"
# Fewer are searched quickly enough in their term lists.
FEWEST_CHUNKS = 4000
# A segment's limits, which keep a job short and its memory small. Places take two bytes.
MOST_CHUNKS = 16_000
MOST_TERMS = 1_500_000
# After a failure, searches wait this long before triggering a retry.
REST = timedelta(minutes=1)


def _unmerged(*states: str) -> Iterator[QuerySet[TermList]]:
    """The lists in a segment of these states, and those in none. Each query can use the index."""
    if segments := list(Segment.objects.filter(state__in=states).values_list("pk", flat=True)):
        yield TermList.objects.filter(segment__in=segments)
    yield TermList.objects.filter(segment=None)


def _is_due() -> bool:
    sizes = (lists.values_list("chunks", flat=True) for lists in _unmerged(Segment.State.DROPPED))
    return sum(sum(own[:FEWEST_CHUNKS]) for own in sizes) >= FEWEST_CHUNKS


def merge_if_due() -> None:
    pending = Q(ended_at=None) | Q(state=Run.State.FAILED, ended_at__gt=timezone.now() - REST)
    if _is_due() and not Run.objects.filter(pending, kind=MERGE).exists():
        with starting(MERGE, member=None) as run:
            add_job(run, MERGE)


def _next_lists() -> tuple[dict[int, int | None], Segment.State]:
    """The first chunk of each list for the next segment, with its present segment."""
    terms = Func(F("sizes"), function="octet_length", output_field=IntegerField()) / 2
    chosen: dict[int, int | None] = {}
    all_chunks = all_terms = 0
    for lists in _unmerged(Segment.State.PARTIAL, Segment.State.DROPPED):
        rows = lists.order_by("pk").values_list("pk", "segment_id", "chunks", terms)
        for first_chunk, segment_id, chunks, own_terms in rows[: MOST_CHUNKS + 1]:
            all_chunks, all_terms = all_chunks + chunks, all_terms + own_terms
            if chosen and (all_chunks > MOST_CHUNKS or all_terms > MOST_TERMS):
                return chosen, Segment.State.FULL
            chosen[first_chunk] = segment_id
    return chosen, Segment.State.PARTIAL


@job(MERGE, Queue.CPU)
def merge(work: Work) -> None:
    # This loads numpy, which most commands do not need.
    from knowledge.search.segment_writing import merged

    chosen, state = _next_lists() if _is_due() else ({}, Segment.State.PARTIAL)
    if not chosen:
        return
    new, lists = merged(list(chosen)), TermList.objects.filter(pk__in=list(chosen))
    with work.commit() as run:
        # Without waiting, so that it never deadlocks with a deletion.
        locked = dict(lists.select_for_update(skip_locked=True).values_list("pk", "segment_id"))
        if new is None or locked != chosen:
            # Deleted, or merged by another. The next import or search tries again.
            return
        lists.update(segment=new.store(state))
        used = TermList.objects.filter(segment=OuterRef("pk"))
        Segment.objects.filter(~Exists(used), state=Segment.State.DROPPED).delete()
        add_job(run, MERGE)
