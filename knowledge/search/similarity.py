"""Ranks chunks by cosine similarity to a query, each collection in its own vector space."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from knowledge.search.arrays import Ids, among, distinct
from knowledge.search.corpus import Corpus
from knowledge.search.models import NUMBER_BITS, CollectionIndex, Space
from knowledge.search.scores import Ranking, in_one
from knowledge.search.sketch_cache import sketches_of
from knowledge.search.vectors import cosines
from providers.embeddings.choice import embedder_for, why_no_embedder
from providers.embeddings.types import Embedder, Vectors
from providers.types import ModelError

# Candidate counts: first windows by their bit sketches plus the best keyword chunks, then exact comparisons.
NEAREST_WINDOWS = 8000
BEST_BY_KEYWORDS = 2000
EXACT_CHUNKS = 500


@dataclass
class Similarities:
    rankings: list[Ranking] = field(default_factory=list)
    # Why a model could not be asked.
    faults: list[str] = field(default_factory=list)
    # Whether some contents had no vectors.
    incomplete: bool = False
    # The collections that have embedding left to do.
    behind: set[int] = field(default_factory=set)

    @property
    def ranking(self) -> Ranking:
        return Ranking.of_highest(*in_one(self.rankings))


def _by_embedder(corpus: Corpus, result: Similarities) -> list[tuple[Embedder, list[int]]]:
    stored = CollectionIndex.objects.select_related("filled").in_bulk(list(corpus.by_collection))
    embedder_of = cache(embedder_for)
    groups: dict[str, tuple[Embedder, list[int]]] = {}
    for collection_id in corpus.by_collection:
        index = stored.get(collection_id) or CollectionIndex()
        embedder = embedder_of(index.endpoint_id)
        if index.filled and index.filled_by_id != index.endpoint_id:
            result.behind.add(collection_id)
            if (earlier := embedder_of(index.filled_by_id)) and earlier.key == index.filled.key:
                embedder = earlier
        if embedder:
            groups.setdefault(embedder.key, (embedder, []))[1].append(collection_id)
        else:
            result.faults.append(why_no_embedder(index.endpoint_id))
    return list(groups.values())


def rank_by_meaning(
    text: str, corpus: Corpus, bonus: Ranking, count: int, *, only_bonus: bool
) -> Similarities:
    """The cosines of the chunks that may be among the best `count` once their bonus is added."""
    result = Similarities()
    for embedder, collections in _by_embedder(corpus, result):
        contents = corpus.contents
        if len(collections) < len(corpus.by_collection):
            contents = distinct(np.concatenate([corpus.by_collection[pk] for pk in collections]))
        lacking = contents
        if spaces := {space.dimensions: space for space in Space.objects.filter(key=embedder.key)}:
            try:
                vector = embedder.embed([text], query=True)[0]
            except ModelError as error:
                result.faults.append(str(error))
                continue
            if space := spaces.get(len(vector)):
                candidates, lacking = _candidates(space, vector, contents, bonus, count, only_bonus)
                result.rankings.append(cosines(space, vector, candidates))
        if len(lacking):
            result.incomplete = True
            result.behind.update(pk for pk in collections if among(corpus.by_collection[pk], lacking).any())
    return result


def _candidates(
    space: Space, vector: Vectors, contents: Ids, bonus: Ranking, count: int, only_bonus: bool
) -> tuple[Ids, Ids]:
    """The chunks that are worth an exact comparison, and the contents that lack vectors."""
    tables, lacking = sketches_of(space, contents)
    favoured = bonus.best(max(BEST_BY_KEYWORDS, count))
    favoured = favoured[among(favoured >> NUMBER_BITS, contents)]
    if only_bonus:
        return favoured, lacking
    windows = max(NEAREST_WINDOWS, 30 * count)
    rough = Ranking.of_highest(*in_one([one.estimate(vector, contents, windows, favoured) for one in tables]))
    hoped = Ranking(rough.chunks, rough.scores + bonus.scores_of(rough.chunks))
    return np.concatenate([hoped.best(max(EXACT_CHUNKS, 4 * count)), favoured[:count]]), lacking
