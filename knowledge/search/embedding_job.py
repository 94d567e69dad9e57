"""The run that embeds a collection: one short job at a time, so that it never takes over the workers."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Max, Q
from django.db.models.functions import Now

from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, end_run
from jobs.work import Work, job
from knowledge.imports import READ, CollectionData
from knowledge.models import Content, Document
from knowledge.search.coverage import ready_documents, unembedded
from knowledge.search.keyword_index import INDEX
from knowledge.search.models import Chunk, CollectionIndex, Sketch, Space, Window, first_chunk_id
from knowledge.search.windows import windows_of
from providers.choice import model_errors_as_job_errors
from providers.embeddings.choice import embedder_for, why_no_embedder
from providers.embeddings.types import Embedder, Vectors
from providers.types import ModelError, PromptTooLong
from tenants.errors import Refusal

EMBEDDING = "search.embedding"
EMBED_HERE = "search.embed"
EMBED_REMOTELY = "search.embed_remotely"
FETCH_MODEL = "search.fetch_model"
PRUNE = "search.prune"
LOCAL_CHUNKS = 24
REMOTE_CHUNKS = 128
PAUSE = timedelta(seconds=1)
# If the endpoint rejects more contents than this, the endpoint is considered broken.
MOST_REFUSED = 5


class EmbeddingData(CollectionData):
    # Whether the vectors of other models are deleted at the end.
    prune: bool = False
    # The contents that the endpoint has refused, and its last reason.
    refused: list[int] = []
    reason: str = ""


@dataclass
class _ChunkBatch:
    """The next chunks of one content."""

    content_id: int
    start: int
    complete: bool
    # A chunk's id for each of the texts.
    chunks: list[int]
    texts: list[str]


def _index_of(run: Run, *, lock: bool = False) -> CollectionIndex | None:
    rows = CollectionIndex.objects.filter(pk=EmbeddingData.of(run).collection, embedding=run)
    return (rows.select_for_update(no_key=True) if lock else rows).first()


def add_embedding_job(run: Run, index: CollectionIndex, **args: int) -> None:
    """Remote embedding uses the model queue, so that waiting does not occupy a parser thread."""
    add_job(run, EMBED_HERE if index.endpoint_id is None else EMBED_REMOTELY, **args)


def _reached(space: Space, content_id: int) -> int:
    sketches = Sketch.objects.filter(space=space, content_id=content_id)
    return sketches.aggregate(most=Max("reached"))["most"] or 0


def _next_batches(work: Work, space: Space, embedder: Embedder, most: int) -> list[_ChunkBatch]:
    data = EmbeddingData.of(work.run)
    waiting = unembedded(ready_documents(data.collection), space.pk).exclude(content_id__in=data.refused)
    following = waiting.filter(content_id__gte=work.args.get("start", 0)).order_by("content_id")
    portions: list[_ChunkBatch] = []
    for content_id, total in dict(
        following.values_list("content_id", "content__indexed__chunks")[:most]
    ).items():
        start = _reached(space, content_id)
        count = min(most, total - start)
        first = first_chunk_id(content_id) + start
        portion = _ChunkBatch(content_id, start, start + count == total, [], [])
        for chunk in Chunk.objects.filter(pk__range=(first, first + count - 1)).order_by("pk"):
            texts = windows_of(chunk.heading, chunk.text, embedder.window_words)
            portion.chunks += [chunk.pk] * len(texts)
            portion.texts += texts
        portions += [portion] if portion.texts else []
        most -= count
        if not most or content_id <= work.args.get("singly_until", 0):
            break
    return portions


def _store(space: Space, portions: list[_ChunkBatch], vectors: Vectors) -> None:
    from knowledge.search.vectors import write_vectors

    contents = Content.objects.filter(pk__in=[portion.content_id for portion in portions]).order_by("pk")
    present = set(contents.select_for_update(no_key=True).values_list("pk", flat=True))
    for portion in portions:
        own, vectors = vectors[: len(portion.texts)], vectors[len(portion.texts) :]
        # Another collection's run may have embedded the same content meanwhile.
        if portion.content_id in present and _reached(space, portion.content_id) == portion.start:
            write_vectors(space, portion.chunks, own, complete=portion.complete)


def _skip(work: Work, index: CollectionIndex, portions: list[_ChunkBatch], reason: str) -> None:
    """One text that an endpoint refuses must not keep all later documents from being embedded."""
    with work.commit() as run:
        if len(portions) == 1:
            data = EmbeddingData.of(run)
            data.refused.append(portions[0].content_id)
            data.reason = reason
            if len(data.refused) >= MOST_REFUSED:
                return end_run(run, Run.State.FAILED, reason)
        add_embedding_job(run, index, start=portions[0].content_id, singly_until=portions[-1].content_id)


def _embed(work: Work, index: CollectionIndex, embedder: Embedder | None, most: int) -> None:
    if embedder is None:
        raise Refusal(why_no_embedder(index.endpoint_id))
    with model_errors_as_job_errors():
        space, _ = Space.objects.get_or_create(key=embedder.key, dimensions=embedder.dimensions)
        if portions := _next_batches(work, space, embedder, most):
            try:
                vectors = embedder.embed([text for portion in portions for text in portion.texts])
            except ModelError as error:
                if error.code != "refused" and not isinstance(error, PromptTooLong):
                    raise
                return _skip(work, index, portions, str(error))
    with work.commit() as run:
        if portions:
            if vectors.shape[1] == space.dimensions:
                _store(space, portions, vectors)
            add_embedding_job(run, index, **{**work.args, "start": portions[-1].content_id})
        CollectionIndex.objects.filter(pk=index.pk, embedding=run).exclude(filling=space).update(
            filling=space
        )


@job(EMBED_HERE, Queue.CPU)
def embed_here(work: Work) -> None:
    if (index := _index_of(work.run)) is None:
        return
    reading = Job.objects.filter(state=Job.State.QUEUED, queue=work.job.queue, kind__in=(READ, INDEX))
    if reading.filter(tenant_id=work.run.tenant_id).exists():
        # Let the tenant's imports finish first, since the model would take half of the CPUs.
        with work.commit() as run:
            add_embedding_job(run, index, **work.args)
            run.jobs.filter(state=Job.State.QUEUED).update(not_before=Now() + PAUSE)
    elif (embedder := embedder_for(None, wait=work.run.stage == "fetched")) or work.run.stage == "fetched":
        _embed(work, index, embedder, LOCAL_CHUNKS)
    else:
        with work.commit() as run:
            add_job(run, FETCH_MODEL)


@job(FETCH_MODEL, Queue.MODEL)
def fetch_model(work: Work) -> None:
    if embedder_for(None, work=work) is None:
        raise Refusal(why_no_embedder(None))
    with work.commit() as run:
        run.stage = "fetched"
        add_job(run, EMBED_HERE)


@job(EMBED_REMOTELY, Queue.MODEL)
def embed_remotely(work: Work) -> None:
    if index := _index_of(work.run):
        _embed(work, index, embedder_for(index.endpoint_id, work=work), REMOTE_CHUNKS)


def _advance(run: Run) -> None:
    # With this lock, a document that is added concurrently is either seen here or starts a new run.
    if (index := _index_of(run, lock=True)) is None:
        return
    data = EmbeddingData.of(run)
    waiting = unembedded(ready_documents(index.pk), index.filling_id)
    if waiting.exclude(content_id__in=data.refused).exists():
        return add_embedding_job(run, index)
    superseded = data.prune or index.filled_id not in (None, index.filling_id)
    data.prune = False
    index.filled_id, index.filled_by_id = index.filling_id, index.endpoint_id
    index.save(update_fields=["filled", "filled_by"])
    if superseded:
        add_job(run, PRUNE)
    elif data.refused:
        end_run(run, Run.State.FAILED, data.reason)


run_kinds[EMBEDDING] = RunKind(EmbeddingData, advance=_advance)


@job(PRUNE, Queue.CPU)
def prune(work: Work) -> None:
    """Drops the vectors that no collection searches or is about to."""
    with work.commit():
        for space in Space.objects.order_by("pk"):
            users = CollectionIndex.objects.filter(Q(filled=space) | Q(filling=space))
            needed = Document.objects.filter(collection__in=users.values("pk")).values("content_id")
            unneeded = Sketch.objects.filter(space=space).exclude(content_id__in=needed)
            if contents := list(set(unneeded.values_list("content_id", flat=True))):
                list(Content.objects.filter(pk__in=contents).order_by("pk").select_for_update(no_key=True))
                Window.objects.filter(space=space, content_id__in=contents).delete()
                Sketch.objects.filter(space=space, content_id__in=contents).delete()
                Space.objects.filter(pk=space.pk).update(generation=F("generation") + 1)
