"""MRR@10 of search over the German documents of `retrieval`, alone and with `statutes` mixed in.

python -m benchmarks.retrieval CORPUS_PATH [--vectors FILE] [--tune] [--without-statutes]

A hit counts if it lies in the gold paragraph and holds the answer. Stemmed BM25 ranks the same chunks.
The questions of every other article are for tuning; the rest are held out.
"""

import argparse
import hashlib
import json
import math
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import Stemmer

from benchmarks.installation import installation

WEIGHTS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.3)


@dataclass(frozen=True)
class Question:
    text: str
    language: str
    right: set[int]
    held_out: bool


def keep_vectors(embedder: Any, file: Path) -> None:
    """Lets the embedder remember its vectors between runs."""
    store = sqlite3.connect(file)
    store.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
    embed = embedder.embed

    def remembered(texts: Sequence[str], *, query: bool = False) -> Any:
        keys = [hashlib.sha256(f"{embedder.key} {query} {text}".encode()).digest() for text in texts]
        known = dict(store.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys))
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            made = dict(
                zip(new, (row.tobytes() for row in embed(list(new.values()), query=query)), strict=True)
            )
            with store:
                store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
            known |= made
        return np.array([np.frombuffer(known[key], dtype=np.float32) for key in keys])

    embedder.embed = remembered


def stemmed_bm25(texts: dict[int, str]) -> Callable[[str], list[int]]:
    stemmer = Stemmer.Stemmer("german")

    def stems(text: str) -> list[str]:
        return list(stemmer.stemWords(re.findall(r"\w+", text.lower())))

    counts = {pk: Counter(stems(text)) for pk, text in texts.items()}
    average = mean(words.total() for words in counts.values())
    postings = defaultdict(list)
    for pk, words in counts.items():
        damping = 1.2 * (0.25 + 0.75 * words.total() / average)
        for word, count in words.items():
            postings[word].append((pk, count * 2.2 / (count + damping)))

    def best(query: str) -> list[int]:
        scores: defaultdict[int, float] = defaultdict(float)
        for word in set(stems(query)):
            rarity = math.log(1 + (len(texts) - len(postings[word]) + 0.5) / (len(postings[word]) + 0.5))
            for pk, weight in postings[word]:
                scores[pk] += rarity * weight
        return sorted(scores, key=scores.__getitem__, reverse=True)[:10]

    return best


def _questions(corpus: Path, scope: Any) -> list[Question]:
    from knowledge.contents import parsed
    from knowledge.search.chunks import chunks_of

    gold = [json.loads(line) for line in (corpus / "retrieval" / "gold.jsonl").read_text().splitlines()]
    german = {row["id"].rpartition("-")[0]: row for row in gold if row["language"] == "de"}
    documents = {document.path: document for document in scope.documents().select_related("content")}
    chunks = {path: chunks_of(scope, document) for path, document in documents.items()}
    questions = []
    for row in gold:
        truth = german[row["id"].rpartition("-")[0]]
        path = Path(truth["path"]).name
        text = parsed(documents[path]).text
        paragraph = list(re.finditer(r"\S.*?(?=\n\n|\Z)", text, re.DOTALL))[truth["paragraph"]]
        assert _letters(paragraph[0]) == _letters(truth["passage"]), truth["id"]
        right = {
            hit.chunk_id
            for hit in chunks[path]
            if _letters(truth["answer"])
            in _letters(text[max(hit.start, paragraph.start()) : min(hit.end, paragraph.end())])
            # A chunk that reaches into another paragraph does not lie in this one.
            and paragraph.start() <= hit.start
            and hit.end <= paragraph.end()
        }
        questions.append(
            Question(row["question"], row["language"], right, sorted(documents).index(path) % 2 == 1)
        )
    return questions


def _letters(text: str) -> str:
    from parsing.values.text_search import words_of

    return "".join(words_of(text))


def _row(title: str, questions: list[Question], rankings: list[list[int]]) -> None:
    cells = []
    for language in ("de", "en"):
        ranks = [
            (question.held_out, next((1 / n for n, pk in enumerate(best, 1) if pk in question.right), 0))
            for question, best in zip(questions, rankings, strict=True)
            if question.language == language
        ]
        halves = [mean(rank for held_out, rank in ranks if held_out == half) for half in (False, True)]
        everything = mean(rank for _, rank in ranks)
        cells.append(f"{language} {everything:.3f} (tuning {halves[0]:.3f}, held out {halves[1]:.3f})")
    print(f"  {title:<14}", *cells, sep="  ", flush=True)


def _measure(scope: Any, questions: list[Question], embedder: Any, *, tune: bool) -> None:
    from knowledge.search.best_chunks import KEYWORD_WEIGHT
    from knowledge.search.corpus import corpus_of
    from knowledge.search.keywords import rank_by_keywords
    from knowledge.search.models import Chunk
    from knowledge.search.queries import read_query
    from knowledge.search.scope_search import search
    from knowledge.search.selection import selection_of
    from knowledge.search.windows import windows_of

    chunks = list(Chunk.objects.order_by("pk"))
    print(f"{len(chunks)} chunks; {sum(not one.right for one in questions)} questions have no right chunk.")
    peer = stemmed_bm25({chunk.pk: chunk.text for chunk in chunks})
    _row("stemmed BM25", questions, [peer(question.text) for question in questions])

    # Exact search, which compares every window.
    ids, searched = np.array([chunk.pk for chunk in chunks]), corpus_of(selection_of(scope))
    windows = [embedder.embed(windows_of(one.heading, one.text, embedder.window_words)) for one in chunks]
    starts, vectors = np.cumsum([0, *map(len, windows[:-1])]), np.concatenate(windows)
    asked = np.concatenate([embedder.embed([one.text.strip()], query=True) for one in questions])
    cosines = np.maximum.reduceat(asked @ vectors.T, starts, axis=1)
    keywords = np.array(
        [rank_by_keywords(read_query(one.text), searched).scores_of(ids) for one in questions]
    )

    def best(scores: Any) -> list[list[int]]:
        return list(ids[np.argsort(-scores, axis=1, kind="stable")[:, :10]].tolist())

    _row("keywords", questions, best(keywords))
    _row("similarity", questions, best(cosines))
    if tune:
        for weight in WEIGHTS:
            _row(f"weight {weight}", questions, best(cosines + weight * keywords))
    found = [[hit.chunk_id for hit in search(scope, question.text).hits] for question in questions]
    _row("hybrid", questions, found)
    pairs = zip(questions, found, best(cosines + KEYWORD_WEIGHT * keywords), strict=True)
    shared = [
        len(set(ours) & set(exact)) / 10 for one, ours, exact in pairs if not read_query(one.text).phrases
    ]
    print(f"  Recall@10 of hybrid against exact search: {mean(shared):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--vectors", type=Path, default=":memory:", help="keep the vectors in this file")
    parser.add_argument("--tune", action="store_true", help="try other weights of the keywords")
    parser.add_argument("--without-statutes", action="store_true")
    options = parser.parse_args()
    with installation():
        from knowledge.imports import files_under, import_files
        from knowledge.scope import Scope
        from providers.embeddings.choice import embedder_for, why_no_embedder
        from tenants.isolation import in_tenant
        from tests.support.factories import drain, make_collection, make_member, make_tenant

        if (embedder := embedder_for(None, wait=True)) is None:
            raise SystemExit(why_no_embedder(None))
        keep_vectors(embedder, options.vectors)
        member = make_member(make_tenant())
        scope, questions = Scope.for_member(member), []
        folders = ["retrieval/documents/de", "statutes/documents"]
        with in_tenant(member.tenant_id):
            for folder in folders[:1] if options.without_statutes else folders:
                files = files_under(options.corpus / folder)
                import_files(actor=member, collection=make_collection(member), files=files)
                drain()
                questions = questions or _questions(options.corpus, scope)
                print(f"With {folder}: ", end="")
                _measure(scope, questions, embedder, tune=options.tune)


if __name__ == "__main__":
    main()
