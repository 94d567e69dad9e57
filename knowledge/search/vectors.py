"""Writes vectors, and has the database compare them with a query's."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from django.db import connection

from knowledge.search import sketches
from knowledge.search.extent import Ids, as_array
from knowledge.search.models import NUMBER_BITS, Sketch, Space, first_chunk_id
from knowledge.search.scores import Ranking
from providers.embeddings.types import Vectors

_INSERT = f"""INSERT INTO search_window (tenant_id, space_id, content_id, chunk, number, vector)
SELECT %s, %s, chunk >> {NUMBER_BITS}, chunk, number, vector::halfvec
FROM unnest(%s::bigint[], %s::int[], string_to_array(%s, ' ')) AS given(chunk, number, vector)"""
_COMPARE = """SELECT chunk, -min(vector <#> %s::halfvec) FROM search_window
WHERE space_id = %s AND chunk = ANY(%s::bigint[]) GROUP BY chunk"""


def _literal(vector: Vectors) -> str:
    return "[" + ",".join(map("{:.5f}".format, vector.tolist())) + "]"


def write_vectors(space: Space, chunks: Sequence[int], vectors: Vectors, *, complete: bool) -> None:
    """For a run of one content's chunks, each named once for each of its windows."""
    numbers = [number for _, windows in groupby(chunks) for number, _ in enumerate(windows)]
    literals = " ".join(map(_literal, vectors))
    with connection.cursor() as cursor:
        cursor.execute(_INSERT, [space.tenant_id, space.pk, list(chunks), numbers, literals])
    content_id = chunks[0] >> NUMBER_BITS
    Sketch.objects.create(
        space=space,
        content_id=content_id,
        reached=chunks[-1] - first_chunk_id(content_id) + 1,
        complete=complete,
        packed=sketches.pack(chunks, vectors),
    )


def cosines(space: Space, vector: Vectors, chunks: Ids) -> Ranking:
    """Each chunk counts with its nearest window. Chunks without vectors are left out."""
    with connection.cursor() as cursor:
        cursor.execute(_COMPARE, [_literal(vector), space.pk, as_array(chunks)])
        rows = np.array(cursor.fetchall(), dtype=[("chunk", "i8"), ("cosine", "f8")])
    return Ranking.of_highest(rows["chunk"], rows["cosine"])
