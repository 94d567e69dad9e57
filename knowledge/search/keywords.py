"""Ranks the chunks of a corpus by BM25, and checks phrases against their text."""

import math

import numpy as np
from numpy.typing import NDArray

from knowledge.search.arrays import Ids, Scores, among
from knowledge.search.corpus import Corpus
from knowledge.search.models import Chunk
from knowledge.search.occurrences import Found, find_terms
from knowledge.search.queries import ParsedQuery, QueryWord
from knowledge.search.scores import NOTHING, Ranking
from knowledge.search.term_tables import Wanted

K1 = 1.2
B = 0.75
# The weight of a match inside a compound word, or of a compound's parts, relative to an exact match.
INSIDE = 0.4


def _wanted(word: QueryWord) -> list[Wanted]:
    terms = [*word.terms, *(half for pair in word.splits for half in pair)]
    return [Wanted(term.encode()) for term in terms] + [Wanted(one.encode(), True) for one in word.beginnings]


def _counts(found: Found, terms: tuple[str, ...], *, prefix: bool = False) -> NDArray[np.uint8]:
    """For each chunk the largest count and not the sum, since one word may have given several terms."""
    counts = np.zeros(len(found.chunks), dtype=np.uint8)
    for term in terms:
        np.maximum.at(counts, *found.occurrences[Wanted(term.encode(), prefix)])
    return counts


def _idf(holding: int, corpus: Corpus) -> float:
    return math.log(1 + (max(corpus.chunks - holding, 0) + 0.5) / (holding + 0.5))


def _word_scores(word: QueryWord, found: Found, corpus: Corpus) -> tuple[Ids, Scores, float]:
    """The places of the chunks that hold the word, its share of their scores, and its rarity."""
    exact, within = _counts(found, word.terms), _counts(found, word.beginnings, prefix=True)
    for pair in word.splits:
        heads, tails = (found.occurrences[Wanted(half.encode())].places for half in pair)
        if len(heads) and len(tails):
            # A chunk with both halves of a compound counts as if it held it once.
            both = heads[np.isin(heads, tails, kind="table")]
            within[both] = np.maximum(within[both], 1)
    places = np.flatnonzero((exact | within).astype(bool) & found.inside)
    exact = exact[places]
    count = exact + INSIDE * within[places]
    length = found.words[places] * (corpus.chunks / max(corpus.words, 1))
    # A rare word stays rare although many longer words happen to contain it.
    rarity = _idf(int(np.count_nonzero(exact)), corpus)
    weight = np.where(exact > 0, rarity, _idf(len(places), corpus))
    return places, weight * count * (K1 + 1) / (count + K1 * (1 - B + B * length)), rarity


def rank_by_keywords(query: ParsedQuery, corpus: Corpus) -> Ranking:
    """BM25, divided by what a chunk of average length would get for holding each word once."""
    if not query.words or not corpus.chunks:
        return NOTHING
    found = find_terms([one for word in query.words for one in _wanted(word)], corpus)
    sums, rarities, required = np.zeros(len(found.chunks)), 0.0, []
    for word in query.words:
        places, scores, rarity = _word_scores(word, found, corpus)
        np.add.at(sums, places, scores)
        rarities += rarity
        required += [places] if word.required else []
    places = np.flatnonzero(sums > 0)
    for holding in required:
        places = places[among(places, holding)]
    places = places[np.argsort(found.chunks[places], kind="stable")]
    return Ranking(found.chunks[places], sums[places] / rarities)


def with_phrases(query: ParsedQuery, ranking: Ranking, corpus: Corpus, count: int) -> Ranking:
    """The best chunks that hold every phrase: `count` of them or more, if there are as many."""
    holding = Chunk.objects.values_list("pk", flat=True)
    for phrase in query.phrases:
        holding = holding.filter(text__iregex=phrase)
    candidates = ranking.best(len(ranking.chunks))
    found: list[int] = []
    done, step = 0, 2 * count
    while done < len(candidates) and len(found) < count:
        found += holding.filter(pk__in=candidates[done : done + step].tolist())
        done, step = done + step, min(4 * step, 10_000)
    if len(found) < count and not any(word.required for word in query.words):
        # The phrases contain only stop words, which are not indexed.
        found += holding.filter(content_id__in=corpus.contents.tolist()).order_by("pk")[:count]
    return ranking.only(np.array(list(set(found)), dtype=np.int64))
