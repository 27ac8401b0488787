import re
from collections import Counter
from datetime import date

import pytest
from graphsvc.memory.lifecycle.clause_scoring import ClauseScorer
from graphsvc.memory.lifecycle.excerpt import ClauseCutter
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc.language.text.terms import terms
from graphsvc.memory.retrieval.weights import Weights

MONDAY = date(2023, 5, 8)


def cut(text, limit=120, asked="", chat=True):
    scorer = ClauseScorer(frozenset(terms(asked)), False, Counter(), 10, Weights.load().clause)
    return ClauseCutter(text, scorer, MONDAY, chat=chat).cut_to(limit)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hey Robin! Wow, that's great! I bought a kiln.", "…I bought a kiln."),
        ("Thanks, Robin! I bought a kiln. Cheers!", "…I bought a kiln…"),
        ("Thanks!", "Thanks!"),
        ("No. I bought a kiln.", "No. I bought a kiln."),
        ("Oh, Lisbon. It was hot.", "…Lisbon. It was hot."),
        ("Yes, it costs 1,200 pounds, or 3.5 a day.", "Yes, it costs 1,200 pounds, or 3.5 a day."),
    ],
)
def test_greetings_and_filler_go(text, expected):
    assert cut(text) == expected


def test_a_note_keeps_its_every_word():
    assert cut("Great! Sounds good.", chat=False) == "Great! Sounds good."


@pytest.mark.parametrize(
    ("phrase", "note"),
    [
        ("yesterday", " (7 May 2023)"),
        ("last night", " (7 May 2023)"),
        ("the day before yesterday", " (6 May 2023)"),
        ("tomorrow", " (9 May 2023)"),
        ("last Friday", " (5 May 2023)"),
        ("last Monday", " (1 May 2023)"),
        ("last week", " (of 1 May 2023)"),
        ("last weekend", " (of 6 May 2023)"),
        ("next month", " (June 2023)"),
        ("last year", " (2022)"),
        ("two days ago", " (6 May 2023)"),
        ("5 months ago", " (December 2022)"),
        ("a few years ago", " (about 2020)"),
        ("today", ""),
        ("in my last year", ""),
        ("on the last Friday of term", ""),
        ("twenty-two years ago", ""),
        ("1.5 years ago", ""),
        ("5000 years ago", ""),
    ],
)
def test_a_relative_date_is_resolved_against_the_turns(phrase, note):
    assert cut(f"We sail {phrase}.") == f"We sail {phrase}{note}."


def test_the_clause_with_the_answer_is_kept_whole():
    text = (
        "We talked for hours about all manner of things, and the rain went on and on outside, "
        "but the ferry leaves from pier nine, which everybody in the family found rather amusing."
    )
    assert cut(text, 50, "ferry") == "…but the ferry leaves from pier nine…"


@pytest.mark.parametrize(
    ("text", "asked", "negation"),
    [
        (
            "I really do not want, after all that happened last spring, any penicillin.",
            "penicillin",
            "not",
        ),
        (
            "I thought the job in Oslo was mine, given how the talks went, but it wasn't.",
            "Oslo",
            "wasn't",
        ),
        (
            "Never give her these:\nchocolate, grapes, onions, raisins or macadamia nuts.",
            "raisins",
            "Never",
        ),
        (
            "我们讨论了很多很多别的事情以后终于决定了，我不能吃下面这些东西，花生，" + "别的，" * 9,
            "花生",
            "不",
        ),
    ],
)
def test_a_negation_stays_with_what_it_denies(text, asked, negation):
    found = cut(text, 60, asked)
    assert asked in found
    assert negation in found


@st.composite
def texts(draw):
    """Sentences of numbered words, so that each word of an excerpt can be traced to its place."""
    sentences, number = [], 0
    for _ in range(draw(st.integers(1, 5))):
        words = []
        for _ in range(draw(st.integers(1, 18))):
            joint = draw(st.sampled_from(["", "", "", "", "but ", "with "]))
            words.append(f"{joint}w{number}x" + draw(st.sampled_from(["", "", "", ","])))
            number += 1
        if draw(st.booleans()):
            words.insert(draw(st.integers(0, len(words) - 1)), "never")
        sentences.append(" ".join(words).rstrip(",") + ".")
    return sentences, f"w{draw(st.integers(0, number - 1))}x"


@settings(max_examples=300)
@given(texts(), st.integers(1, 150))
def test_an_excerpt_fits_keeps_order_marks_cuts_and_keeps_negations(sample, limit):
    sentences, asked = sample
    text = " ".join(sentences)
    found = cut(text, limit, asked)
    assert len(found) <= limit
    assert found or limit < 40

    at = 0
    for part in filter(None, (part.strip() for part in found.split("…"))):
        at = text.index(part, at) + len(part)
    if found:
        assert found.startswith("…") or text.startswith(found.split("…")[0])
        assert found.endswith("…") or text.endswith(found.split("…")[-1].strip())

    shown = set(re.findall(r"w\d+x", found))
    denied = [s for s in sentences if "never" in s and shown & set(re.findall(r"w\d+x", s))]
    assert found.count("never") >= len(denied)


@settings(max_examples=200)
@given(st.text(min_size=1, max_size=400), st.integers(1, 150))
def test_any_text_gives_one_line_within_the_limit(text, limit):
    found = cut(text, limit)
    assert len(found) <= limit
    assert len(found.splitlines()) <= 1
