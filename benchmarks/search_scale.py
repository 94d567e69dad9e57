"""Time and recall of hybrid search under row-level security, for members who read 100%, 10% and 0.1%.

python -m benchmarks.search_scale CHUNKS [--home FOLDER] [--profile]

The home keeps the database, so that a second run only measures. A query has six words of a chunk that
the member may read, and a vector near it. The local model embeds each query all the same, for its time.
"""

import argparse
import cProfile
import json
import pstats
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
import psycopg

from benchmarks.installation import installation

FOLDERS = 1000
# Each member reads every n-th of the restricted folders.
MEMBERS = {"100%": 1, "10%": 10, "0.1%": 1000}
QUERIES = 100
KEY = "synthetic"


class Prepared:
    """An embedder that knows the queries' vectors."""

    key, window_words = KEY, None

    def __init__(self, vectors: dict[str, Any], real: Any) -> None:
        self.vectors, self.real = vectors, real

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Any:
        if self.real:
            self.real.embed(texts, query=query)
        return np.array([self.vectors[text] for text in texts])


def _documents(tenant: Any, count: int) -> tuple[Any, dict[str, int]]:
    """The ids of the new contents and of the members."""
    from django.contrib.auth.models import Permission

    from knowledge.models import Content, Document, Folder, FolderUserGrant, Role
    from knowledge.sharing import grant
    from tests.support.factories import folder_at, make_collection, make_member

    top = folder_at(make_collection(make_member(tenant)), "")
    shared = {"collection_id": top.collection_id}
    folders = [Folder(parent=top, path=f"f{n}", restricted=True, **shared) for n in range(FOLDERS)]
    for folder in Folder.objects.bulk_create(folders):
        folder.lineage = [top.pk, folder.pk]
    Folder.objects.bulk_update(folders, ["lineage"])
    contents = [Content(sha256=str(n), reader_version=1, size=0, state="ready") for n in range(count)]
    Document.objects.bulk_create(
        Document(folder=folders[n % FOLDERS], path=f"f{n % FOLDERS}/{n}.pdf", content=content, **shared)
        for n, content in enumerate(Content.objects.bulk_create(contents))
    )
    reading = Permission.objects.get(content_type__model="folder", codename=Role.READER)
    members = {name: make_member(tenant) for name in MEMBERS}
    for name, member in members.items():
        grant(actor=None, target=top.collection, holder=member, role=Role.READER)
        FolderUserGrant.objects.bulk_create(
            FolderUserGrant(user_id=member.user_id, permission=reading, content_object=folder)
            for folder in folders[:: MEMBERS[name]]
        )
    return np.array([content.pk for content in contents]), {name: one.pk for name, one in members.items()}


def _build(owner: psycopg.Connection, chunks: int, kept: Path) -> None:
    from benchmarks import synthetic_library as made
    from knowledge.search.models import Space
    from providers.embeddings.types import normalised
    from tenants.isolation import in_tenant
    from tests.support.factories import make_tenant

    library, chance, tenant = made.Library(), np.random.default_rng(3), make_tenant()
    with in_tenant(tenant.pk):
        contents, members = _documents(tenant, chunks // made.CHUNKS)
        space = Space.objects.create(key=KEY, dimensions=made.DIMENSIONS)
    texts, near = [], []
    words, windows = library.text(0), library.vectors(0)
    for every in MEMBERS.values():
        documents = chance.choice(np.arange(0, made.BLOCK, every), QUERIES)
        for place in documents * made.CHUNKS + chance.integers(made.CHUNKS, size=QUERIES):
            texts.append(" ".join(library.words[chance.choice(words[place], 6, replace=False)]))
            near.append(windows[place * made.WINDOWS])
    asked = normalised(np.array(near) + made.noise(chance, len(near)))
    with in_tenant(tenant.pk):
        cosines = [
            (vectors @ asked.T).reshape(-1, made.WINDOWS, len(asked)).max(axis=1)
            for vectors in library.load(owner, space, contents)
        ]
    # What autovacuum does soon after an import.
    owner.execute("VACUUM ANALYZE")
    exact = {"chunks": made.chunk_ids(contents), "cosines": np.concatenate(cosines).T}
    np.savez(kept, members=json.dumps(members), texts=texts, vectors=asked, **exact)


def _measure(member: Any, name: str, texts: list[str], chunks: Any, cosines: Any) -> None:
    from django.db import connection

    from knowledge.scope import Scope
    from knowledge.search.best_chunks import KEYWORD_WEIGHT
    from knowledge.search.corpus import corpus_of
    from knowledge.search.keywords import rank_by_keywords
    from knowledge.search.models import NUMBER_BITS
    from knowledge.search.queries import read_query
    from knowledge.search.scope_search import search
    from knowledge.search.selection import selection_of

    def found(text: str, mode: str) -> set[int]:
        result = search(Scope.for_member(member), text, mode=mode)
        assert (len(result.hits), result.mode, result.notice) == (10, mode, "")
        return {hit.chunk_id for hit in result.hits}

    database = psutil.Process(connection.connection.info.backend_pid)

    def spent() -> float:
        """Unlike the clock, it depends little on other programs. PostgreSQL's comes in steps of 10 ms."""
        return time.process_time() + sum(database.cpu_times()[:2])

    times, cpu, hybrid = [], [], []
    for text in texts:
        start, used = time.perf_counter(), spent()
        hybrid.append(found(text, "hybrid"))
        times.append(1000 * (time.perf_counter() - start))
        cpu.append(1000 * (spent() - used))
    corpus = corpus_of(selection_of(Scope.for_member(member)))
    readable = np.isin(chunks >> NUMBER_BITS, corpus.contents)
    chunks = chunks[readable]

    def recall(ours: set[int], scores: Any) -> float:
        return len(ours & set(chunks[np.argpartition(-scores, 10)[:10]].tolist())) / 10

    both, alone = [], []
    for number, text in enumerate(texts):
        similarity = cosines[number][readable]
        keywords = rank_by_keywords(read_query(text), corpus).scores_of(chunks)
        both.append(recall(hybrid[number], similarity + KEYWORD_WEIGHT * keywords))
        alone += [recall(found(text, "similarity"), similarity)] if number % 4 == 0 else []
    print(
        f"{name:>5} ({len(chunks)} chunks): p95 {np.percentile(times, 95):.0f} ms, "
        f"median {np.median(times):.0f} ms (CPU with PostgreSQL: p95 {np.percentile(cpu, 95):.0f} ms, "
        f"median {np.median(cpu):.0f} ms), "
        f"first {times[0]:.0f} ms; recall@10 {np.mean(both):.3f}, of similarity alone {np.mean(alone):.3f}",
        flush=True,
    )


def _measure_all(kept: Path) -> None:
    from django.db import connection

    from providers.embeddings.choice import embedder_for
    from tenants.isolation import in_tenant
    from tenants.models import Member

    with np.load(kept) as stored:
        data = dict(stored)
    texts, real = data["texts"].tolist(), embedder_for(None, wait=True)
    embedder = Prepared(dict(zip(texts, data["vectors"], strict=True)), real)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT row_security_active('search_segmentblock') AND row_security_active('search_window')"
        )
        print(f"Row security: {cursor.fetchone()[0]}. The time includes the local model: {bool(real)}.")
    with patch("knowledge.search.similarity.embedder_for", lambda _: embedder):
        for number, (name, pk) in enumerate(json.loads(str(data["members"])).items()):
            member, own = Member.objects.get(pk=pk), slice(number * QUERIES, (number + 1) * QUERIES)
            with in_tenant(member.tenant_id):
                _measure(member, name, texts[own], data["chunks"], data["cosines"][own])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chunks", type=int, help="a multiple of 15,000")
    parser.add_argument("--home", type=Path)
    parser.add_argument("--profile", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, installation(home := options.home or Path(scratch)) as owner:
        if not (kept := home / f"queries-{options.chunks}.npz").exists():
            start = time.perf_counter()
            _build(owner, options.chunks, kept)
            print(f"Built in {time.perf_counter() - start:.0f} s.", flush=True)
        if options.profile:
            profile = cProfile.Profile()
            profile.runcall(_measure_all, kept)
            pstats.Stats(profile).sort_stats("cumulative").print_stats("knowledge", 30)
        else:
            _measure_all(kept)


if __name__ == "__main__":
    main()
