"""Writes vectors, and has the database compare them with a query's."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from django.db.models import Min
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from knowledge.search import sketches
from knowledge.search.arrays import Ids
from knowledge.search.models import NUMBER_BITS, Sketch, Space, Window, first_chunk_id
from knowledge.search.scores import Ranking
from providers.embeddings.types import Vectors


def write_vectors(space: Space, chunks: Sequence[int], vectors: Vectors, *, complete: bool) -> None:
    """Store the vectors of consecutive chunks of one content. `chunks` has the chunk id of each vector."""
    content_id = chunks[0] >> NUMBER_BITS
    numbers = [number for _, windows in groupby(chunks) for number, _ in enumerate(windows)]
    Window.objects.bulk_create(
        Window(
            tenant_id=space.tenant_id,
            space=space,
            content_id=content_id,
            chunk=chunk,
            number=number,
            vector=vector,
        )
        for chunk, number, vector in zip(chunks, numbers, vectors, strict=True)
    )
    Sketch.objects.create(
        space=space,
        content_id=content_id,
        reached=chunks[-1] - first_chunk_id(content_id) + 1,
        complete=complete,
        packed=sketches.pack(chunks, vectors),
    )


def cosines(space: Space, vector: Vectors, chunks: Ids) -> Ranking:
    """Rank chunks by their window that is nearest to `vector`. Chunks without vectors are left out."""
    windows = Window.objects.filter(space=space, chunk__in=[int(chunk) for chunk in chunks])
    # Vectors have length 1, so the inner product is the cosine. pgvector returns it negated.
    nearest = windows.values_list("chunk").annotate(
        cosine=-Min(MaxInnerProduct("vector", HalfVector(vector)))
    )
    rows = np.array(list(nearest), dtype=[("chunk", "i8"), ("cosine", "f8")])
    return Ranking.of_highest(rows["chunk"], rows["cosine"])
