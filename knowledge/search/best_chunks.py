"""Ranks the chunks of a search corpus by keywords, by similarity or by both."""

from dataclasses import dataclass

import numpy as np

from knowledge.search.corpus import Corpus
from knowledge.search.hits import Mode
from knowledge.search.keywords import rank_by_keywords, with_phrases
from knowledge.search.queries import ParsedQuery, read_query, without_quotes
from knowledge.search.scores import NOTHING, Ranking
from knowledge.search.similarity import Similarities, rank_by_meaning

# The weight of a full keyword match relative to a cosine of 1, tuned with `benchmarks.retrieval`.
KEYWORD_WEIGHT = 0.6
# For a phrase query, this many matching chunks are reranked by similarity.
PHRASE_CHUNKS = 200


@dataclass(frozen=True)
class Best:
    # By chunk id, the best first.
    scores: dict[int, float]
    mode: Mode
    similarity: Similarities
    # The query that was used: without its phrases if no chunk contained them.
    query: ParsedQuery


def _fused(bonus: Ranking, cosines: Ranking, count: int) -> Ranking:
    # A chunk without a vector gets the lowest similarity among the candidates.
    assumed = float(np.sort(cosines.scores)[-min(count, len(cosines.scores))])
    chunks = np.union1d(cosines.chunks, bonus.best(count))
    return Ranking(chunks, cosines.scores_of(chunks, assumed) + bonus.scores_of(chunks))


def _by_keywords(query: ParsedQuery, corpus: Corpus, count: int) -> Ranking:
    ranking = rank_by_keywords(query, corpus)
    return with_phrases(query, ranking, corpus, count) if query.phrases else ranking


def best_chunks(text: str, query: ParsedQuery, corpus: Corpus, mode: Mode, count: int) -> Best:
    ranking, similarity = NOTHING, Similarities()
    if mode != "similarity":
        ranking = _by_keywords(query, corpus, max(count, PHRASE_CHUNKS) if mode == "hybrid" else count)
    bound = mode == "hybrid" and query.quoted
    if bound and not len(ranking.chunks):
        # Quotes in a question are often loose, or in another language than the documents.
        return best_chunks(text, read_query(without_quotes(text)), corpus, mode, count)
    if mode != "keyword" and corpus.by_collection:
        bonus = Ranking(ranking.chunks, ranking.scores * KEYWORD_WEIGHT)
        similarity = rank_by_meaning(text, corpus, bonus, count, only_bonus=bound)
        if len((cosines := similarity.ranking).chunks):
            ranking = _fused(bonus, cosines, count)
        else:
            ranking = _by_keywords(query, corpus, count) if mode == "similarity" else ranking
            mode = "keyword"
    best = ranking.best(count)
    scores = dict(zip(best.tolist(), ranking.scores_of(best).tolist(), strict=True))
    return Best(scores, mode, similarity, query)
