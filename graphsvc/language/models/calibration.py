"""Puts every embedding model's cosines on one scale.

Unrelated texts score about 0.75 with e5 and about 0.05 with MiniLM. These texts measure, for the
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
# Small talk and short notes, which answer none of the questions but set the tone of real stores.
_LOOSE_QUESTIONS = [
    "What is my landlord's number?",
    "Where did I leave my gloves?",
    "What do I think of opera?",
    "When did I last see Omar?",
    "How does a compass work?",
    "Tell me something about owls",
    "What did we decide?",
    "Help me fix this",
    "Who is the mayor of Lima?",
    "Can you remind me what I said?",
    "What is a good name for a boat?",
    "How many did I order?",
]
_LOOSE_PASSAGES = [
    "I finally cleaned out my garage, and it took me all day.",
    "Thanks, that means a lot to me! How have you been?",
    "My knee is much better now.",
    "Keeps a stamp collection",
    "I have no idea what it is, but I can ask around.",
    "That sounds great. What do you want to do next?",
    "I lost my umbrella again.",
    "Dislikes loud restaurants",
    "We should talk about this another time.",
    "My uncle is a locksmith.",
    "Here is how it works, in a few simple steps.",
    "Yes, I know exactly what you mean.",
]
QUESTIONS = [question for question, _ in _PAIRS] + _LOOSE_QUESTIONS
PASSAGES = [passage for _, passage in _PAIRS] + _LOOSE_PASSAGES

# How much of the average question to take out. More helps short facts, and begins to hurt chats.
COMMON_SHARE = 0.8


@dataclass(frozen=True)
class Calibration:
    average_question: NDArray[np.float32]
    common_share: float
    background: NDArray[np.float32]
    gap: float

    @classmethod
    def measure(
        cls, questions: NDArray[np.float32], passages: NDArray[np.float32], common_share: float
    ) -> "Calibration":
        """From the vectors of QUESTIONS and PASSAGES."""
        answers = (questions @ passages.T)[: len(_PAIRS), : len(_PAIRS)]
        gap = max(float(answers.diagonal().mean() - answers.mean()), 0.01)
        return cls(questions.mean(axis=0), common_share, passages.mean(axis=0), gap)

    def focus(self, question: NDArray[np.float32]) -> NDArray[np.float32]:
        """The vector to search with: the question, less what all questions have in common.

        Otherwise a few bland texts, which are near to every question, crowd out the answer.
        """
        return question - self.common_share * self.average_question

    def closeness(
        self, focused: NDArray[np.float32], passages: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """0 for a passage as near as an unrelated one, 1 for one as near as a typical answer."""
        products = np.einsum("ij,j->i", passages, focused).astype(np.float64)
        return np.asarray((products - float(focused @ self.background)) / self.gap)

    def likenesses(
        self, passages: NDArray[np.float32], others: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """The cosines of passages, less what all have in common. Unrelated ones score near 0."""
        first, second = passages - self.background, others - self.background
        lengths = (np.sqrt(np.einsum("ij,ij->i", each, each)) for each in (first, second))
        return np.asarray(first @ second.T / (np.outer(*lengths) + 1e-9), np.float32)
