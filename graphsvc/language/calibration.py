"""Puts every embedding model's cosines on one scale.

Unrelated texts score about 0.75 with e5 and about 0.05 with MiniLM. These pairs measure, for the
model in use, what an unrelated passage scores and how much more an answer does. Ranking weights
and the relevance floor are stated on that scale, so they carry from one model to another.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_PAIRS = [
    ("When is the boiler being serviced?", "The heating engineer comes on the ninth at noon."),
    ("Why was the invoice rejected?", "Accounts sent the bill back: it had no order number."),
    ("What instrument is she learning?", "She has had cello lessons every week since autumn."),
    ("How do I get into the building?", "The side door opens with the grey fob after six."),
    ("Who looks after the parrot?", "Our neighbour feeds the bird whenever we are away."),
    ("What broke the nightly build?", "A new compiler version made the overnight job fail."),
    ("Where did they spend the holidays?", "They rented a cabin by a lake for two weeks."),
    ("Is he taking any medicine?", "He takes one tablet for blood pressure each morning."),
    ("What should I plant in the shade?", "Ferns did well in the dark corner of the garden."),
    ("How did the chess match end?", "I lost my queen early and resigned on move thirty."),
    ("What does the lease say about notice?", "Either side can end the tenancy in sixty days."),
    ("Which bread do you bake?", "Most Sundays I make a rye loaf from my own starter."),
    ("Why is the train late?", "A signal fault is holding up the whole northern line."),
    ("What did the teacher say?", "At the school evening we heard that his spelling is better."),
    ("How much is left in the budget?", "We have spent all but four thousand for this quarter."),
    ("What is the film about?", "It follows two lighthouse keepers through one long winter."),
]
QUESTIONS = [question for question, _ in _PAIRS]
PASSAGES = [passage for _, passage in _PAIRS]


@dataclass(frozen=True)
class Calibration:
    background: NDArray[np.float32]
    gap: float

    @classmethod
    def measure(cls, questions: NDArray[np.float32], passages: NDArray[np.float32]) -> "Calibration":
        cosines = questions @ passages.T
        return cls(passages.mean(axis=0), max(float(cosines.diagonal().mean() - cosines.mean()), 0.01))

    def closeness(
        self, question: NDArray[np.float32], cosines: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """0 for a passage as near as an unrelated one, 1 for one as near as a typical answer."""
        return (cosines - float(question @ self.background)) / self.gap
