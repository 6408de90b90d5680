"""Ranks chunks by their words and their meaning. Only the chunks that are searched affect the scores.

1. Every chunk is scored by BM25, and by the cosine between its stored vector and the query's.
2. The best are encoded again, and each word of the query is matched with the closest token of each
   (late interaction). This finds a clause in which one phrase answers the question.

In both steps a chunk scores higher if a neighbour is close to the query, and lower if it is close to most
questions (see `sample_questions`).
"""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chambers_core.words import split_words
from chambers_search.chunks import Chunk
from chambers_search.query import Query
from chambers_search.sample_questions import encode_sample_questions
from chambers_search.terms import Terms, hash_words, stem
from chambers_search.vectors import Vectors, normalise, similarities

if TYPE_CHECKING:
    from chambers_search.encoder import Encoder

RESCORED = 36
"""How many chunks take the second step. It does not depend on the limit, so neither does the order."""

_RESCORED_FOR_WORDS = 8
_BM25_K, _BM25_B, _USUAL_WORDS = 1.2, 0.5, 70
# Word frequencies are taken as if there were this many more chunks, so that a few notes score as a file does.
_PRIOR_CHUNKS = 30
_MAX_WORD_WEIGHT = 4.0
_TITLE_WEIGHT = 0.5
_TOKENS_SHARE = 0.6
"""Of the score for meaning. The rest is the cosine."""
_WORDS_SHARE = 0.2
"""Of the final score. The rest is for meaning."""
# A chunk that has none of the query's words is returned if it is related in meaning. But if no chunk has
# one of the words or is close in meaning, the query is about something else, and nothing is returned.
_RELATED, _CLOSE = 0.18, 0.25
_HEADING_WEIGHT = 0.8
_NEIGHBOUR_WEIGHT, _SAMPLE_WEIGHT = 0.15, 0.4
# Most questions are about a right or a duty, which a definition or a recital does not give.
_OPERATIVE = re.compile(r"(?i)\b(?:shall|will|may|must|agrees?|hereby)\b(?! mean| have the mean)")
_OPERATIVE_BONUS = 0.03
_LOWEST_SCORE = 0.001


class Candidate(NamedTuple):
    segment: str
    number: int
    """Its position in the segment."""
    words: float
    cosine: float
    neighbour: float
    """The higher cosine of the chunks beside it."""


class _Matches(NamedTuple):
    """What one segment has of the query."""

    counts: NDArray[np.uint8]
    """A row for each chunk, and a column for each stem."""
    in_title: NDArray[np.bool_]
    lengths: NDArray[np.int32]
    has_phrases: NDArray[np.bool_]


class Ranker:
    """Takes the terms of every segment, and then their vectors. It keeps a few numbers for each chunk."""

    def __init__(self, query: Query, encoder: "Encoder | None") -> None:
        self._query, self._encoder = query, encoder
        self._hashes = dict(zip(query.words, hash_words(stem(query.words)).tolist(), strict=True))
        self._stems = np.array(sorted(set(self._hashes.values())), np.int64)
        self._phrases = [hash_words(each) for each in query.phrases]
        self._matches: dict[str, _Matches] = {}
        self._cosines: dict[str, Vectors] = {}

    def add_terms(self, segments: Mapping[str, bytes]) -> None:
        for segment, data in segments.items():
            terms = Terms.decode(data)
            has_phrases = np.ones(terms.size, np.bool_)
            for phrase in self._phrases:
                has_phrases &= terms.find_phrase(phrase)
            in_title = (self._stems[:, None] == terms.title).any(axis=1)
            lengths = terms.ends[: terms.size].copy()
            lengths[1:] -= terms.ends[: terms.size - 1]
            self._matches[segment] = _Matches(terms.count_stems(self._stems), in_title, lengths, has_phrases)

    def weigh_query(self) -> None:
        """Call this between the terms and the vectors. A word that most chunks have counts for little."""
        frequencies = sum((each.counts > 0).sum(axis=0) for each in self._matches.values())
        size = sum(len(each.lengths) for each in self._matches.values())
        self._idf = np.log((size + _PRIOR_CHUNKS) / (frequencies + np.full(len(self._stems), 0.5)))
        if not self._encoder:
            return
        weights = dict(zip(self._stems.tolist(), self._idf.clip(max=_MAX_WORD_WEIGHT).tolist(), strict=True))
        tokens = [
            (weights[self._hashes[scored]] / len(vectors), vector)
            for word, vectors in self._encoder.encode_query(self._query.text)
            for scored in [each for each in split_words(word) if each in self._hashes][:1]
            for vector in vectors
        ]
        if not tokens:
            self._encoder = None
            return
        self._weights = np.array([weight for weight, _ in tokens], np.float32)
        vectors = np.stack([vector for _, vector in tokens])
        self._tokens, self._vector = normalise(vectors), normalise(self._weights @ vectors)
        self._sample = encode_sample_questions(self._encoder)

    def add_vectors(self, segments: Mapping[str, bytes]) -> None:
        if self._encoder:
            vector = self._vector - _SAMPLE_WEIGHT * self._sample.vector
            self._cosines |= {key: similarities(data, vector) for key, data in segments.items()}

    def select(self, order: Sequence[str], limit: int) -> list[Candidate]:
        """The best chunks by the first step. Of equals, those of the earlier segment come first."""
        if not (order := [each for each in order if each in self._matches]):
            return []
        matches = [self._matches[each] for each in order]
        sizes = [len(each.lengths) for each in matches]
        starts, words = np.cumsum([0, *sizes]), self._score_words(matches, sizes)
        cosines = np.concatenate(
            [
                self._cosines.get(key, np.zeros(size, np.float32))
                for key, size in zip(order, sizes, strict=True)
            ]
        )
        before, after = np.roll(cosines, 1), np.roll(cosines, -1)
        before[starts[:-1]], after[starts[1:] - 1] = cosines[starts[:-1]], cosines[starts[1:] - 1]
        neighbours = np.maximum(before, after)
        allowed = np.concatenate([each.has_phrases for each in matches])
        by_words = _best(words, allowed & (words > 0), _RESCORED_FOR_WORDS if self._encoder else limit)
        both = np.add(cosines + _NEIGHBOUR_WEIGHT * neighbours, 0.3 * np.sqrt(words))
        by_both = _best(both, allowed, RESCORED + limit) if self._encoder else []
        chosen = list(dict.fromkeys(by_words + by_both))[: RESCORED + limit]
        return [
            Candidate(
                order[segment],
                int(at - starts[segment]),
                *(float(each[at]) for each in (words, cosines, neighbours)),
            )
            for at, segment in zip(chosen, starts.searchsorted(chosen, "right") - 1, strict=True)
        ]

    def score(self, candidates: Sequence[Candidate], chunks: Sequence[Chunk]) -> list[float]:
        """From 0, for a chunk that is no match, to 1. It needs the chunks of the first `RESCORED`."""
        words = np.array([each.words for each in candidates])
        if not (self._encoder and candidates):
            return list(map(float, np.sqrt(words)))
        rescored, usual = self._score_meaning(self._encoder, chunks)
        meaning = np.append(rescored, [each.cosine for each in candidates[RESCORED:]])
        scores = (1 - _WORDS_SHARE) * meaning.clip(0, 1) + _WORDS_SHARE * words
        scores[:RESCORED] *= [_HEADING_WEIGHT if _is_heading(each) else 1 for each in chunks]
        scores[:RESCORED] += [_OPERATIVE_BONUS * bool(_OPERATIVE.search(each.text)) for each in chunks]
        scores[:RESCORED] -= _SAMPLE_WEIGHT * usual
        scores += [_NEIGHBOUR_WEIGHT * each.neighbour for each in candidates]
        is_related = (meaning >= _RELATED) & (words.any() or meaning.max() >= _CLOSE)
        scores = scores.clip(_LOWEST_SCORE, 1) * ((words > 0) | is_related)
        # The rest follow in the order of the first step.
        scores[RESCORED:] = (scores[RESCORED:] > 0) * min(filter(None, scores[:RESCORED]), default=0)
        return list(map(float, scores))

    def _score_meaning(self, encoder: "Encoder", chunks: Sequence[Chunk]) -> tuple[Vectors, Vectors]:
        """Each chunk's similarity to the query, and to the sample questions."""
        encoded = encoder.encode_many(each.text_in_context for each in chunks)
        tokens = list(map(normalise, encoded))
        vectors = normalise(np.stack([each.mean(axis=0) for each in encoded]))
        closest, sample = _closest(tokens, self._tokens), self._sample
        # Each word's similarities are brought to about the same spread, so that no one word dominates.
        weights = self._weights / np.sqrt(closest.var(axis=0) + 0.003)
        return (
            _mix(vectors @ self._vector, closest @ weights / weights.sum()),
            _mix(vectors @ sample.vector, _closest(tokens, sample.tokens) @ sample.weights),
        )

    def _score_words(self, matches: Sequence[_Matches], sizes: Sequence[int]) -> Vectors:
        """BM25 as a share of the most that it could be, times the share of the query that the chunk has.

        So a name or a number finds its chunk, while one stray word of a question counts for little.
        """
        counts = np.concatenate([each.counts for each in matches])
        lengths = np.concatenate([each.lengths for each in matches]).astype(np.float32)
        half_saturation = _BM25_K * (1 - _BM25_B + _BM25_B * lengths / _USUAL_WORDS)
        # A title's words count for a segment's first chunk, and for those with other words of the query.
        takes_title = np.asarray(counts.any(axis=1))
        takes_title[np.cumsum([0, *sizes[:-1]])] = True
        bm25, coverage = np.zeros((2, len(counts)), np.float32)
        in_titles, weights = np.stack([each.in_title for each in matches]), self._idf / self._idf.sum()
        for column, in_title, weight in zip(counts.T, in_titles.T, weights.tolist(), strict=True):
            count = np.maximum(column, (in_title.repeat(sizes) & takes_title) * np.float32(_TITLE_WEIGHT))
            bm25 += weight * count / (count + half_saturation)
            coverage += weight * np.minimum(count, 1)
        scores: Vectors = bm25 * coverage
        return scores


def _closest(chunks: Sequence[Vectors], tokens: Vectors) -> Vectors:
    """For each chunk and each of these tokens, the similarity of the chunk's closest token."""
    return np.stack([np.einsum("ik,jk", each, tokens).max(axis=0) for each in chunks])


def _mix(cosines: Vectors, by_tokens: Vectors) -> Vectors:
    return (1 - _TOKENS_SHARE) * cosines + _TOKENS_SHARE * by_tokens


def _best(scores: Vectors, allowed: NDArray[np.bool_], count: int) -> list[int]:
    places = allowed.nonzero()[0]
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return list(map(int, places[np.argsort(-scores[places], kind="stable")[:count]]))


def _is_heading(chunk: Chunk) -> bool:
    """The text under a heading is the better result, and has the heading as its context."""
    return {word for word in split_words(chunk.text) if word.isalpha()} <= set(split_words(chunk.context))
