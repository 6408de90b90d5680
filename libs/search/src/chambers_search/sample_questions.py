"""Questions on many subjects, to measure how close a chunk is to any question at all.

Recitals and boilerplate are close to most questions and answer few. So ranking subtracts a share of a chunk's
mean similarity to these (query bank normalisation).
"""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chambers_search.query import parse_query
from chambers_search.vectors import Vectors, normalise

if TYPE_CHECKING:
    from chambers_search.encoder import Encoder

_QUESTIONS = (
    "Who pays taxes?",
    "What are the payment terms?",
    "Must a party carry insurance?",
    "Is information confidential?",
    "Can the agreement be assigned?",
    "Who gives an indemnity?",
    "How are disputes resolved?",
    "What is the price?",
    "When does the agreement start?",
    "Is there a force majeure clause?",
    "Can the supplier use subcontractors?",
    "How must notices be sent?",
    "Is the licence exclusive?",
    "What happens on a breach?",
    "Who bears the costs of delivery?",
    "Is personal data protected?",
    "Are there liquidated damages?",
    "May a party issue a press release?",
    "What must a party report?",
    "Is revenue shared?",
    "Does a party have a right of first refusal?",
    "What happens if a party becomes insolvent?",
    "Can prices be increased?",
    "What services must be provided?",
)


class SampleQuestions(NamedTuple):
    vector: Vectors
    """The mean of the questions' vectors."""
    tokens: Vectors
    weights: Vectors
    """One for each token. They add up to 1, and each question has an equal share."""


@cache
def encode_sample_questions(encoder: "Encoder") -> SampleQuestions:
    questions = [
        np.concatenate(
            [part for word, part in encoder.encode_query(query.text) if word.lower() in query.words]
        )
        for query in map(parse_query, _QUESTIONS)
    ]
    shares = np.concatenate([np.full(len(each), 1 / len(each), np.float32) for each in questions])
    vectors = normalise(np.stack([each.mean(axis=0) for each in questions]))
    return SampleQuestions(
        vectors.mean(axis=0), normalise(np.concatenate(questions)), shares / len(questions)
    )
