"""Loads a collection of invented text and vectors straight into the search tables.

Words follow Zipf's law, and each document favours some of its own. Vectors cluster by topic, document
and chunk. The keyword index is written and merged as an import does it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
from django.db import transaction

from knowledge.search import sketches
from knowledge.search.keyword_index import VERSION, ShortIndex, write_indexes
from knowledge.search.merging import merge_if_due
from knowledge.search.models import NUMBER_BITS, Chunk, IndexedContent, Space, first_chunk_id
from knowledge.search.postings import postings_of
from knowledge.search.terms import terms_of
from providers.embeddings.types import normalised
from tests.support.factories import drain

CHUNKS = 15  # in a document
WORDS = 70  # in a chunk, without filler words
WINDOWS = 3  # of a chunk
DIMENSIONS = 384
VOCABULARY = 60_000
TOPICS = 200
BLOCK = 100  # documents at a time


def noise(chance: np.random.Generator, *shape: int) -> Any:
    return normalised(chance.random((int(np.prod(shape)), DIMENSIONS), dtype=np.float32) - 0.5).reshape(
        *shape, -1
    )


class Library:
    def __init__(self) -> None:
        chance = np.random.default_rng(0)
        syllables = [
            a + b + c for a in "bdfgklmnprstw" for b in "aeiou" for c in ("", "l", "n", "r", "cht", "k")
        ]
        picks = chance.integers(len(syllables), size=(2 * VOCABULARY, 4)).tolist()
        sizes = chance.choice([2, 3, 4], len(picks), p=[0.6, 0.3, 0.1]).tolist()
        made = (
            "".join(syllables[one] for one in pick[:size]) for pick, size in zip(picks, sizes, strict=True)
        )
        self.words = np.array(
            [word for word in dict.fromkeys(made) if terms_of(word, "de")][:VOCABULARY], object
        )
        # The first ranks would be filler words.
        shares = np.cumsum(1 / (np.arange(VOCABULARY) + 20))
        self._shares = shares / shares[-1]
        self._topics = 0.3 * noise(chance, 1) + 0.5 * noise(chance, TOPICS)

    def text(self, block: int) -> Any:
        """The numbers of the words, a row for each chunk."""
        chance = np.random.default_rng([1, block])
        drawn = np.searchsorted(self._shares, chance.random((BLOCK, CHUNKS * WORDS)))
        own = np.take_along_axis(drawn, chance.integers(100, size=drawn.shape), axis=1)
        return np.where(chance.random(drawn.shape) < 0.5, own, drawn).reshape(-1, WORDS)

    def vectors(self, block: int) -> Any:
        """A row for each window."""
        chance = np.random.default_rng([2, block])
        documents = self._topics[chance.integers(TOPICS, size=BLOCK)] + 0.45 * noise(chance, BLOCK)
        chunks = documents[:, None] + 0.5 * noise(chance, BLOCK, CHUNKS)
        windows = chunks[:, :, None] + 0.45 * noise(chance, BLOCK, CHUNKS, WINDOWS)
        return normalised(windows.reshape(-1, DIMENSIONS))

    def load(self, owner: psycopg.Connection, space: Space, contents: Any) -> Iterator[Any]:
        """Yields the vectors of each block."""
        with _without_indexes(owner, "search_window"):
            for block, ids in enumerate(contents.reshape(-1, BLOCK)):
                rows = self.words[self.text(block)].reshape(BLOCK, CHUNKS, WORDS).tolist()
                with transaction.atomic():
                    write_indexes([_index(pk, own) for pk, own in zip(ids.tolist(), rows, strict=True)])
                vectors = self.vectors(block)
                _load_vectors(owner, space, np.repeat(chunk_ids(ids), WINDOWS), vectors)
                yield vectors
        owner.execute("ANALYZE")
        merge_if_due()
        drain()


def chunk_ids(contents: Any) -> Any:
    return ((contents[:, None] << NUMBER_BITS) + np.arange(CHUNKS)).ravel()


def _index(content_id: int, rows: list[list[str]]) -> ShortIndex:
    texts = [f"der die das {' '.join(row)} und mit" for row in rows]
    first = first_chunk_id(content_id)
    chunks = [Chunk(id=first + n, page=1, start=0, end=len(text), text=text) for n, text in enumerate(texts)]
    lists, words = postings_of(chunks, "de")
    counts = {"chunks": CHUNKS, "posted": CHUNKS, "words": words}
    return ShortIndex(
        IndexedContent(content_id=content_id, version=VERSION, language="de", **counts), chunks, lists
    )


@contextmanager
def _without_indexes(owner: psycopg.Connection, table: str) -> Iterator[None]:
    indexes = owner.execute(
        "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s", [table]
    ).fetchall()
    owner.execute(f"ALTER TABLE {table} DROP CONSTRAINT {table}_pkey")
    for name, _ in indexes:
        owner.execute(f"DROP INDEX IF EXISTS {name}")
    yield
    owner.execute("SET maintenance_work_mem = '1GB'")
    for _, definition in indexes:
        owner.execute(definition)
    owner.execute(f"ALTER TABLE {table} ADD PRIMARY KEY USING INDEX {table}_pkey")


def _copy(owner: psycopg.Connection, target: str, data: str | bytes) -> None:
    with owner.cursor().copy(
        f"COPY {target} FROM STDIN {'BINARY' if isinstance(data, bytes) else ''}"
    ) as copy:
        copy.write(data)


def _load_vectors(owner: psycopg.Connection, space: Space, chunks: Any, vectors: Any) -> None:
    columns = {
        "tenant_id": (">i8", space.tenant_id),
        "space_id": (">i8", space.pk),
        "content_id": (">i8", chunks >> NUMBER_BITS),
        "chunk": (">i8", chunks),
        "number": (">i2", np.arange(len(chunks)) % WINDOWS),
    }
    # COPY's binary format: the number of fields, then each after its size.
    fields: list[tuple[str, Any]] = [(">i2", len(columns) + 1)]
    for kind, value in columns.values():
        fields += [(">i4", np.dtype(kind).itemsize), (kind, value)]
    fields += [(">i4", 4 + 2 * DIMENSIONS), (">i2", DIMENSIONS), (">i2", 0), (f"({DIMENSIONS},)>f2", vectors)]
    rows = np.empty(len(chunks), dtype=",".join(kind for kind, _ in fields))
    for number, (_, value) in enumerate(fields):
        rows[f"f{number}"] = value
    data = b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff"
    _copy(owner, f"search_window ({', '.join(columns)}, vector)", data)
    lines = [
        f"{space.tenant_id}\t{space.pk}\t{own[0] >> NUMBER_BITS}\t{CHUNKS}\tt\t"
        f"\\\\x{sketches.pack(own, theirs).hex()}\n"
        for own, theirs in zip(np.split(chunks, BLOCK), np.split(vectors, BLOCK), strict=True)
    ]
    _copy(owner, "search_sketch (tenant_id, space_id, content_id, reached, complete, packed)", "".join(lines))
