"""Ranks the chunks of a corpus by BM25, and checks phrases against their text."""

import math
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from knowledge.search.corpus import Corpus, among, as_array
from knowledge.search.models import NUMBER_BITS, Chunk
from knowledge.search.postings import ENTRY
from knowledge.search.queries import ParsedQuery, QueryWord
from knowledge.search.scores import NOTHING, Ranking, in_one
from knowledge.search.terms import REST

K1 = 1.2
B = 0.75
# The weight of a match inside a compound word, or of a compound's parts, relative to an exact match.
INSIDE = 0.4
# Up to this many contents, postings are filtered in the database instead of in Python.
FEW_CONTENTS = 1000
# Forces one index range scan per term or prefix, whatever the planner estimates.
_SELECT = """SELECT (
    SELECT string_agg(entries, '') FROM search_posting
    WHERE term >= low COLLATE "C" AND term <= high COLLATE "C" AND octet_length(term) >= shortest {few}
) FROM unnest(%(low)s::text[], %(high)s::text[], %(shortest)s::int[])
WITH ORDINALITY AS wanted(low, high, shortest, place) ORDER BY place"""
_FEW = f"AND first_chunk >> {NUMBER_BITS} = ANY(%(contents)s::bigint[])"
_LAST_CHARACTER = "\U0010ffff"


def _entries(words: tuple[QueryWord, ...], corpus: Corpus) -> list[list[NDArray[Any]]]:
    """For each word, the postings of its terms, then of its prefixes, then of its compound splits."""
    ranges = []
    for word in words:
        ranges += [(term, term, 0) for term in word.terms]
        # Start just after the prefix itself, whose own rows would be most of the range.
        for start in word.beginnings:
            ranges.append((f"{start} ", start + _LAST_CHARACTER, len(start.encode()) + REST))
        ranges += [(half, half, 0) for pair in word.splits for half in pair]
    few = len(corpus.contents) <= FEW_CONTENTS
    low, high, shortest = map(list, zip(*ranges, strict=True))
    params = {"low": low, "high": high, "shortest": shortest, "contents": few and as_array(corpus.contents)}
    with connection.cursor() as cursor:
        cursor.execute(_SELECT.format(few=_FEW if few else ""), params)
        found = (np.frombuffer(packed or b"", dtype=ENTRY) for (packed,) in cursor.fetchall())
    return [
        [next(found) for _ in (*word.terms, *word.beginnings)]
        + [_in_both(next(found), next(found)) for _ in word.splits]
        for word in words
    ]


def _in_both(heads: NDArray[Any], tails: NDArray[Any]) -> NDArray[Any]:
    """The entries of the chunks that hold both halves of a compound, as if they held it once."""
    both: NDArray[Any] = heads[np.isin(heads["chunk"], tails["chunk"])]
    both["count"] = 1
    return both


def _idf(holding: int, corpus: Corpus) -> float:
    return math.log(1 + (max(corpus.chunks - holding, 0) + 0.5) / (holding + 0.5))


def _word_ranking(word: QueryWord, found: list[NDArray[Any]], corpus: Corpus) -> tuple[Ranking, float]:
    """The word's contribution to each chunk's score, and its inverse document frequency."""
    entries = np.concatenate(found)
    alone = np.arange(len(entries)) < sum(map(len, found[: len(word.terms)]))
    inside = among(entries["chunk"] >> NUMBER_BITS, corpus.contents)
    ids, counts, alone = entries["chunk"][inside], entries["count"][inside], alone[inside]
    if not len(ids):
        return NOTHING, _idf(0, corpus)
    order = np.argsort(ids, kind="stable")
    ids, counts, alone = ids[order], counts[order], alone[order]
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    # The largest count and not the sum, since one word of the text may have given several of these terms.
    exact = np.maximum.reduceat(counts * alone, starts)
    count = exact + INSIDE * np.maximum.reduceat(counts * ~alone, starts)
    length = entries["words"][inside][order[starts]] * (corpus.chunks / max(corpus.words, 1))
    # A rare word stays rare although many longer words happen to contain it.
    rarity = _idf(int(np.count_nonzero(exact)), corpus)
    weight = np.where(exact > 0, rarity, _idf(len(starts), corpus))
    return Ranking(ids[starts], weight * count * (K1 + 1) / (count + K1 * (1 - B + B * length))), rarity


def rank_by_keywords(query: ParsedQuery, corpus: Corpus) -> Ranking:
    """BM25, divided by what a chunk of average length would get for holding each word once."""
    if not query.words or not corpus.chunks:
        return NOTHING
    found = zip(query.words, _entries(query.words, corpus), strict=True)
    rankings, rarities = zip(*(_word_ranking(word, entries, corpus) for word, entries in found), strict=True)
    summed = Ranking.of_sums(*in_one(rankings))
    chunks, scores = summed.chunks, summed.scores
    for word, ranking in zip(query.words, rankings, strict=True):
        if word.required:
            holding = among(chunks, ranking.chunks)
            chunks, scores = chunks[holding], scores[holding]
    return Ranking(chunks, scores / sum(rarities))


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
