"""Topics, which tie a request to what bears on it: "book dinner" to "I don't eat meat".

An embedder finds those two barely related. A linear classifier on its vectors puts both under
food. `benchmarks/fit_topics.py` fits it for one embedding model, and with another no topic
is known.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from graphsvc.memory.retrieval.network import Matrix, weighted_sum

TOPICS_FILE = Path(__file__).with_name("topics.npz")


@dataclass(frozen=True)
class TopicModel:
    """Each matrix has a column for each topic, and its bias in the last row.

    The last three columns are for general knowledge, small talk and any other topic.
    """

    messages: Matrix
    statements: Matrix
    embedding_model: str

    @staticmethod
    @cache
    def load() -> "TopicModel":
        with np.load(TOPICS_FILE) as file:
            return TopicModel(file["messages"], file["statements"], str(file["embedding_model"]))

    def save(self) -> None:
        np.savez_compressed(TOPICS_FILE, **vars(self))

    def of_message(self, vector: Matrix, model: str) -> "MessageTopics":
        if model != self.embedding_model:
            return MessageTopics()
        chances = _softmax(vector[None], self.messages)[0]
        return MessageTopics(chances[:-3], float(chances[-3]), float(chances[-2]))


@dataclass(frozen=True)
class MessageTopics:
    """The probability of each topic, and that it is general knowledge or small talk."""

    chances: Matrix | None = None
    general: float = 0.0
    chat: float = 0.0

    @property
    def sureness(self) -> float:
        return 0.0 if self.chances is None else float(self.chances.max())

    def shared_with(self, vectors: Matrix) -> Matrix:
        """For each statement's vector, the probability that it has the message's topic."""
        if self.chances is None:
            return np.zeros(len(vectors), np.float32)
        return weighted_sum(_softmax(vectors, TopicModel.load().statements)[:, :-3], self.chances)


def _softmax(vectors: Matrix, weights: Matrix) -> Matrix:
    logits = vectors @ weights[:-1] + weights[-1]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
