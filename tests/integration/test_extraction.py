import asyncio

import pytest

from graphsvc.language.extraction.extractor import Extractor
from graphsvc.settings import Settings
from graphsvc.shared.errors import SetupError


@pytest.fixture(scope="module")
def extractor():
    extractor = Extractor(Settings())
    yield extractor
    extractor.close()


def facts(extractor, text, speaker="Ada"):
    (extraction,) = asyncio.run(extractor.extract([(text, speaker)]))
    return [claim.text for claim in extraction.claims]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I live in Boston.", ["Ada lives in Boston"]),
        ("So nice! What a day. I'm a nurse. How are you?", ["Ada is a nurse"]),
        ("That was fun. We own a canoe. It was cheap.", ["Ada owns canoe"]),
        ("I just moved from Leeds to Lisbon!", ["Ada moved to Lisbon"]),
        ("I moved to Denver, it's great.", ["Ada moved to Denver"]),
        ("Big news: I moved to Bristol last week.", ["Ada moved to Bristol"]),
        ("Guess what, I moved to Oslo!", ["Ada moved to Oslo"]),
        ("I work for Initech as a tester.", ["Ada works at Initech", "Ada works as tester"]),
        ("I started working at Stripe.", ["Ada works at Stripe"]),
        ("I no longer work at Acme.", ["Ada no longer works at Acme"]),
        ("I love coffee but I hate tea.", ["Ada loves coffee", "Ada hates tea"]),
        ("Ugh, I really can't stand running anymore", ["Ada cannot stand running"]),
        ("I don't like sushi.", ["Ada does not like sushi"]),
        ("I am allergic to peanuts.", ["Ada is allergic to peanuts"]),
        ("My sister Robin works at Acme.", ["Ada has sister Robin", "Robin works at Acme"]),
        ("My sister Priya lives in Toronto.", ["Ada has sister Priya", "Priya lives in Toronto"]),
        ("My sister lives in Oslo.", ["Ada's sister lives in Oslo"]),
        ("I have a dog named Rex.", ["Ada has dog Rex"]),
        ("im a nurse", ["Ada is a nurse"]),
        ("we moved to vite", ["Ada moved to Vite"]),
        ("im severely allergic to peanuts", ["Ada is allergic to peanuts"]),
        ("Priya plays the oboe.", ["Priya plays oboe"]),
        ("How are you? I adopted a greyhound.", ["Ada adopted greyhound"]),
    ],
)
def test_a_plain_statement_gives_its_facts(extractor, text, expected):
    assert facts(extractor, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Do I live in Paris?",
        "do I live in Paris",
        "I live in Paris?",
        "I wish I lived in Paris.",
        "I want to move to Rome.",
        "I might move to Rome.",
        "I will move to Rome.",
        "I'm moving to Rome next month.",
        "I almost moved to Rome.",
        "I'd love a dog.",
        "If I worked at Google I would be rich.",
        "I don't live in Paris.",
        "I never worked at Google.",
        "I have not visited Japan.",
        "I own no car.",
        "I am not allergic to peanuts.",
        "I used to live in Paris.",
        "She said I live in Rome.",
        'He wrote: "I live in Rome. I work at Acme."',
        "It is not true that I work at Acme.",
        "I love that!",
        "I love your idea.",
    ],
)
def test_questions_wishes_denials_and_hearsay_give_none(extractor, text):
    assert facts(extractor, text) == []


def test_with_no_first_person_only_entities_are_read(extractor):
    (extraction,) = asyncio.run(extractor.extract([("I live in Boston since May 2020.", None)]))
    assert ([name.text for name in extraction.names], extraction.claims) == (["Boston"], [])


def test_a_killed_worker_is_replaced(extractor):
    assert facts(extractor, "I live in Boston.")
    (worker,) = extractor._pool._processes.values()
    worker.kill()
    assert facts(extractor, "I live in Oslo.") == ["Ada lives in Oslo"]


def test_a_missing_model_names_its_setting():
    extractor = Extractor(Settings(spacy_model="no_such_model"))
    with pytest.raises(SetupError, match="GRAPHSVC_SPACY_MODEL"):
        asyncio.run(extractor.warm_up())
    extractor.close()


def test_a_fact_keeps_its_place_when_other_sentences_are_skipped(extractor):
    text = "That is so good to hear! How was it? I live in Boston. It rains. I love figs."
    (extraction,) = asyncio.run(extractor.extract([(text, "Ada")]))
    spans = [text[each.start : each.end] for each in extraction.claims]
    assert spans == ["I live in Boston.", "I love figs."]
