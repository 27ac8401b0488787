"""What the excerpter keeps of a text, and what it adds."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc.memory.inputs import Budget
from tests.support.lines import block_of, line_with, showable


def cut(words, text, limit):
    return line_with(words, text, "user", budget=Budget(max_items=1, max_item_chars=limit))


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("kiln", "No. I bought a kiln."),
        ("kiln", "Thanks, Robin! I bought a kiln. Cheers!"),
        ("1,200", "Yes, it costs 1,200 pounds, or 3.5 a day."),
        (
            "sertraline",
            "The sertraline's been wrecking my sleep so we've swapped it for mirtazapine",
        ),
        ("gala", "actually wait, the twins have a swimming gala that weekend. make it the 28th"),
    ],
)
def test_a_short_turn_is_shown_whole(words, text):
    assert line_with(words, text, "user") == text


def test_a_sentence_goes_on_over_a_second_item_before_it_is_cut():
    sentence = (
        "The tablets the clinic started me on in the spring have been wrecking my sleep for weeks, "
        "so the doctor and I have swapped them for mirtazapine."
    )
    text = f"{'We had a long drive down to the coast. ' * 5}{sentence}"
    assert line_with("tablets", text, "user") == sentence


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
    assert line_with("sail", f"We sail {phrase}.") == f"We sail {phrase}{note}."


def test_the_clause_with_the_answer_is_kept_whole():
    text = (
        "We talked for hours about all manner of things, and the rain went on and on outside, "
        "but the ferry leaves from pier nine, which everybody in the family found rather amusing."
    )
    assert cut("ferry", text, 50) == "…but the ferry leaves from pier nine…"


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
    whole, short = line_with(asked, text, "user"), cut(asked, text, 60)
    assert asked in whole
    assert negation in whole
    assert negation in short or asked not in short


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
    found = cut(asked, text, limit)
    assert len(found) <= limit

    at = 0
    for part in filter(None, (part.strip() for part in found.split("…"))):
        at = text.index(part, at) + len(part)
    if found:
        first, last = found.split("…")[0], found.split("…")[-1].strip()
        assert not first or f". {first}" in f". {text}"
        assert not last or last.endswith(".")

    shown = set(re.findall(r"w\d+x", found))
    denied = set(re.findall(r"never (w\d+x)", text))
    assert found.count("never") >= len(shown & denied)


@settings(max_examples=200)
@given(st.text(min_size=1, max_size=400), st.integers(1, 150))
def test_any_text_gives_one_line_within_the_limit(text, limit):
    for statement in showable(text, "user"):
        for item in block_of(text, statement, "user", Budget(900, 1, limit)).items:
            assert len(item.text) <= limit
            assert len(item.text.splitlines()) == 1
