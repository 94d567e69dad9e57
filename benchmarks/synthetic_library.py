"""Loads a collection of invented text and vectors straight into the search tables.

Words follow Zipf's law, and each document favours some of its own. Vectors cluster by topic, document
and chunk. The indexes are built after loading, so they are denser than those that grew by imports.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import psycopg

from knowledge.search import sketches
from knowledge.search.keyword_index import VERSION
from knowledge.search.models import NUMBER_BITS, Chunk, Space
from knowledge.search.postings import ENTRY, postings_of
from knowledge.search.terms import terms_of
from providers.embeddings.types import normalised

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
        of_word = [terms_of(word, "de") for word in self.words]
        self._terms = sorted({term for terms in of_word for term in terms})
        numbers = {term: number for number, term in enumerate(self._terms)}
        width = max(map(len, of_word))
        self._of_word = np.array(
            [[*map(numbers.get, terms), *[-1] * (width - len(terms))] for terms in of_word]
        )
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
        with _without_indexes(owner, "search_posting"), _without_indexes(owner, "search_window"):
            for block, ids in enumerate(contents.reshape(-1, BLOCK)):
                chunks, words = chunk_ids(ids), self.text(block)
                texts = [f"der die das {' '.join(row)} und mit" for row in self.words[words].tolist()]
                postings = self._postings(chunks, words)
                if block == 0:
                    _check(postings, chunks, texts)
                _load_text(owner, space.tenant_id, chunks, texts, postings)
                vectors = self.vectors(block)
                _load_vectors(owner, space, np.repeat(chunks, WINDOWS), vectors)
                yield vectors

    def _postings(self, chunks: Any, words: Any) -> list[tuple[int, str, str]]:
        terms = self._of_word[words]
        document, number = np.divmod(np.arange(len(chunks)), CHUNKS)
        keys = (document[:, None, None] * len(self._terms) + terms) * CHUNKS + number[:, None, None]
        keys, counts = np.unique(keys[terms >= 0], return_counts=True)
        rows, number = np.divmod(keys, CHUNKS)
        document, term = np.divmod(rows, len(self._terms))
        entries = np.empty(len(keys), dtype=ENTRY)
        entries["chunk"], entries["words"], entries["count"] = (
            chunks[document * CHUNKS + number],
            WORDS,
            counts,
        )
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        spans = pairwise((np.append(starts, len(keys)) * 2 * entries.itemsize).tolist())
        packed, firsts = entries.tobytes().hex(), chunks[document[starts] * CHUNKS].tolist()
        found = zip(firsts, term[starts].tolist(), spans, strict=True)
        return [(first, self._terms[one], packed[start:end]) for first, one, (start, end) in found]


def chunk_ids(contents: Any) -> Any:
    return ((contents[:, None] << NUMBER_BITS) + np.arange(CHUNKS)).ravel()


def _check(postings: list[tuple[int, str, str]], chunks: Any, texts: list[str]) -> None:
    """The short cut must give what an import would."""
    [real] = postings_of([Chunk(id=int(chunks[n]), text=texts[n]) for n in range(CHUNKS)], "de")
    ours = [(term, entries) for first, term, entries in postings if first == chunks[0]]
    assert ours == list(zip(real.terms.split(), real.entries.split(), strict=True))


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


def _load_text(
    owner: psycopg.Connection,
    tenant: int,
    chunks: Any,
    texts: list[str],
    postings: list[tuple[int, str, str]],
) -> None:
    ids = chunks.tolist()
    rows = [
        f"{tenant}\t{pk >> NUMBER_BITS}\t{VERSION}\tde\t{CHUNKS}\t{CHUNKS}\t{CHUNKS * WORDS}\n"
        for pk in ids[::CHUNKS]
    ]
    _copy(
        owner,
        "search_indexedcontent (tenant_id, content_id, version, language, chunks, posted, words)",
        "".join(rows),
    )
    rows = [
        f"{tenant}\t{pk >> NUMBER_BITS}\t{pk}\t1\t0\t{len(text)}\t\t{text}\n"
        for pk, text in zip(ids, texts, strict=True)
    ]
    _copy(owner, 'search_chunk (tenant_id, content_id, id, page, start, "end", heading, text)', "".join(rows))
    heads = {pk: f"{tenant}\t{pk >> NUMBER_BITS}\t{pk}\t" for pk in ids[::CHUNKS]}
    rows = [f"{heads[first]}{term}\t\\\\x{entries}\n" for first, term, entries in postings]
    _copy(owner, "search_posting (tenant_id, content_id, first_chunk, term, entries)", "".join(rows))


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
