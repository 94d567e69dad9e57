"""Chooses the best chunks of an extent by keywords, by meaning or by both."""

from dataclasses import dataclass

import numpy as np

from knowledge.search.extent import Extent
from knowledge.search.hits import Mode
from knowledge.search.keywords import rank_by_keywords, with_phrases
from knowledge.search.queries import Query, read_query, without_quotes
from knowledge.search.scores import NOTHING, Ranking
from knowledge.search.similarity import Likeness, rank_by_meaning

# What holding all of the query's words counts against a cosine of 1. `benchmarks.retrieval` chooses it.
KEYWORD_WEIGHT = 0.6
# With a phrase, meaning reorders this many of the chunks that hold it.
PHRASE_CHUNKS = 200


@dataclass(frozen=True)
class Best:
    # By chunk id, the best first.
    scores: dict[int, float]
    mode: Mode
    likeness: Likeness
    # What the chunks were ranked by, which is not what was asked if they had to do without its phrases.
    query: Query


def _fused(bonus: Ranking, cosines: Ranking, count: int) -> Ranking:
    # A chunk that has no vector yet competes as if it were only just among the most alike.
    assumed = float(np.sort(cosines.scores)[-min(count, len(cosines.scores))])
    chunks = np.union1d(cosines.chunks, bonus.best(count))
    return Ranking(chunks, cosines.scores_of(chunks, assumed) + bonus.scores_of(chunks))


def _by_keywords(query: Query, extent: Extent, count: int) -> Ranking:
    ranking = rank_by_keywords(query, extent)
    return with_phrases(query, ranking, extent, count) if query.phrases else ranking


def best_chunks(text: str, query: Query, extent: Extent, mode: Mode, count: int) -> Best:
    ranking, likeness = NOTHING, Likeness()
    if mode != "similarity":
        ranking = _by_keywords(query, extent, max(count, PHRASE_CHUNKS) if mode == "hybrid" else count)
    bound = mode == "hybrid" and query.quoted
    if bound and not len(ranking.chunks):
        # Quotes in a question are often loose, or in another language than the documents.
        return best_chunks(text, read_query(without_quotes(text)), extent, mode, count)
    if mode != "keyword" and extent.by_collection:
        bonus = Ranking(ranking.chunks, ranking.scores * KEYWORD_WEIGHT)
        likeness = rank_by_meaning(text, extent, bonus, count, only_bonus=bound)
        if len((cosines := likeness.ranking).chunks):
            ranking = _fused(bonus, cosines, count)
        else:
            ranking = _by_keywords(query, extent, count) if mode == "similarity" else ranking
            mode = "keyword"
    best = ranking.best(count)
    scores = dict(zip(best.tolist(), ranking.scores_of(best).tolist(), strict=True))
    return Best(scores, mode, likeness, query)
