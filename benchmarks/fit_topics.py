"""Fits the topics of messages and statements, on `data/topics.txt`. `benchmarks.fit` runs it."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, cross_val_score

from benchmarks.sentences import MESSAGE, read_sentences, variants
from graphsvc.language.models.embedder import Embedder
from graphsvc.memory.retrieval.topics import TopicModel

SHRINKAGE = 0.7
# The model's own probabilities are too sure, and many a sentence has two topics.
TEMPERATURE = 3.0
LAST_TOPICS = "general", "chat", "other"


async def fit_topics(embedder: Embedder) -> str:
    """Rewrites the model that ships, and returns its cross-validated accuracy."""
    every = read_sentences("topics.txt")
    messages = [each for each in every if each.kind == MESSAGE]
    statements = [each for each in every if each.kind != MESSAGE]
    topics = [*dict.fromkeys(each.topic for each in statements), *LAST_TOPICS]

    focus = embedder.calibration.focus
    asked = [focus(await embedder.question(t)) for each in messages for t in variants(each.text)]
    said = await embedder.passages([text for each in statements for text in variants(each.text)])
    # Less their own means, the two kinds of vector can share a model, and each other's examples.
    centres = np.mean(asked, axis=0), np.mean(said, axis=0)
    vectors = np.vstack([np.array(asked) - centres[0], np.array(said) - centres[1]])
    sentence = np.repeat(np.arange(len(every)), len(vectors) // len(every))
    labels = np.array([topics.index(each.topic) for each in (*messages, *statements)])[sentence]

    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE)
    accuracy = cross_val_score(model, vectors, labels, groups=sentence, cv=GroupKFold(5)).mean()
    weights = model.fit(vectors, labels).coef_.T
    for_messages, for_statements = (
        (np.vstack([weights, model.intercept_ - centre @ weights]) / TEMPERATURE).astype(np.float32)
        for centre in centres
    )
    TopicModel(for_messages, for_statements, embedder.name).save()
    TopicModel.load.cache_clear()
    return f"The right one of {len(topics)} topics: {accuracy:.0%}"
