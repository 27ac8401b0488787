from uuid import uuid4

import pytest

from graphsvc.memory.retrieval.weights import Weights


@pytest.fixture(scope="module")
def syntax(api):
    scope = {"userId": uuid4().hex}
    api.remember(
        scope,
        "A list of pros/cons for the move",
        "The C++ draft is due soon",
        "Paid inv-2291 late",
        'She would say "hi" to everyone',
        "Drinks tea at four",
    )
    return scope


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("pros/cons", "pros/cons"),
        ("C++ (draft", "C++"),
        ("inv-", "inv-2291"),
        ("-inv", "inv-2291"),
        ('say "hi', '"hi"'),
        ("tea AND", "tea"),
        ("NOT tea", "tea"),
        ("terms:tea\\ ~2 ^ [* TO *]", "tea"),
    ],
)
def test_query_syntax_is_plain_text(api, syntax, query, word):
    best = max(api.search(syntax, query), key=lambda hit: hit["signals"]["keywords"])
    assert word in best["memory"]["text"]
    assert best["signals"]["keywords"] > 0


def test_punctuation_alone_gives_no_keyword_hits(api, syntax):
    assert {hit["signals"]["keywords"] for hit in api.search(syntax, "???")} == {0}


def test_a_query_of_thousands_of_words_is_answered(api, syntax):
    query = " ".join(f"w{number}" for number in range(5000)) + " and who drinks tea?"
    assert "Drinks tea at four" in api.found(syntax, query)


@pytest.fixture(scope="module")
def tickets(api):
    scope = {"userId": uuid4().hex}
    near = [f"Ticket ZY-{40000 + n} is a support ticket code" for n in range(299)]
    far = {
        "text": "Grandmother's plum jam wants cinnamon, lemon peel and a slow simmer (ZX-40917)",
        "kind": "recipe",
        "layer": "ARCHIVES",
        "metadata": {"shelf": 3, "tags": ["jam"]},
        "occurredAt": "2020-05-05T12:00:00Z",
    }
    api.remember(scope, *near, far)
    return scope


@pytest.mark.parametrize("options", [{}, {"reach": "WITHIN"}, {"filter": {"since": "2000-01-01"}}])
def test_an_exact_code_is_found_however_far_its_vector(api, tickets, options):
    assert "ZX-40917" in api.found(tickets, "ZX-40917", **options)[0]


def test_an_exact_code_reaches_the_block(api, tickets):
    assert "ZX-40917" in api.context(tickets, "ZX-40917")["items"][0]["text"]


@pytest.mark.parametrize(
    "filter",
    [
        {"kinds": ["recipe"]},
        {"layers": ["ARCHIVES"]},
        {"metadata": {"shelf": 3.0}},
        {"metadata": {"shelf": 3, "tags": ["jam"]}},
        {"until": "2020-05-05T12:00:00Z"},
        {"since": "2020-05-05T14:00:00+02:00", "until": "2021-01-01"},
        {"asOf": "2021-01-01"},
    ],
)
def test_a_filter_loses_nothing_to_the_top_k_cut(api, tickets, filter):
    (text,) = api.found(tickets, "support ticket code", limit=3, filter=filter)
    assert "plum jam" in text


@pytest.mark.parametrize(
    "filter", [{"metadata": {"shelf": "3"}}, {"kinds": []}, {"until": "2019-01-01"}]
)
def test_a_filter_that_nothing_meets_finds_nothing(api, tickets, filter):
    assert api.found(tickets, "jam", filter=filter) == []


def test_a_large_limit_is_met(api, tickets):
    assert len(api.found(tickets, "ticket", limit=200)) == 200


def test_the_layer_filter_goes_by_the_asking_thread(api, user):
    api.record(user | {"threadId": "a"}, "apples here")
    api.record(user | {"threadId": "b"}, "apples there")
    here = user | {"threadId": "a"}
    assert api.found(here, "apples", filter={"layers": ["WORKING"]}) == ["apples here"]
    assert api.found(here, "apples", filter={"layers": ["VECTORS"]}) == ["apples there"]


SCRIPTS = {
    "寿司": "私は毎週金曜日に寿司を食べます",
    "猫": "我家有一只很胖的猫叫豆豆",
    "부산": "지난달에 부산에서 회의가 있었다",
    "กาแฟ": "ฉันชอบดื่มกาแฟตอนเช้า",
    "МОСКВЕ": "Моя сестра живёт в Москве",
    "القاهرة": "أعيش في القَاهِرَة منذ سنوات",
    "किताब": "मुझे यह किताब पसंद है",
    "αθηνα": "Γεννήθηκα στην Αθήνα",
    "zurich strasse": "Wohnt an der Hauptstraße, Ecke Lange Straße, in Zürich",
    "Who": "Saw The Who live in 1989",
}


def test_keywords_work_in_any_script(api, user):
    api.remember(user, *SCRIPTS.values())
    for query, text in list(SCRIPTS.items()):
        best = api.search(user, query)[0]
        assert (best["memory"]["text"], best["signals"]["keywords"] > 0) == (text, True)
        assert text in api.block(user, query)


def test_meaning_finds_what_shares_no_word(api, user):
    api.remember(user, "Owns a golden retriever", "Pays rent on the first", "Studied geology")
    assert api.found(user, "what kind of dog")[0] == "Owns a golden retriever"


def test_signals_are_named_and_add_up_to_the_score(api, syntax):
    weights, hits = Weights.load(), api.search(syntax, "tea")
    for hit in hits:
        assert hit["signals"].keys() == (weights.fitted | weights.priors).keys()
        assert sum(hit["signals"].values()) == pytest.approx(hit["score"])
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ({"layer": "WORKING"}, {"layer": "ARCHIVES"}),
        ({"confidence": 1}, {"confidence": 0.3}),
        ({}, {"occurredAt": "2020-01-01"}),
    ],
    ids=["layer", "confidence", "recency"],
)
def test_a_prior_decides_between_equal_texts(api, user, better, worse):
    text = "The spare key is under the mat"
    wanted, _ = api.remember(user, {"text": text, **better}, {"text": text, "kind": "b", **worse})
    assert [hit["memory"]["id"] for hit in api.search(user, "spare key")] == [wanted["id"]]


def test_a_year_old_answer_beats_todays_small_talk(api, user):
    api.record(
        user | {"threadId": "old"}, {"text": "I am allergic to sesame.", "occurredAt": "2020-01-01"}
    )
    api.record(
        user | {"threadId": "new"}, "Lovely weather today!", "I had a nice walk today.", "ok"
    )
    asked = "I am eating out today, what am I allergic to?"
    assert api.found(user | {"threadId": "new"}, asked)[0] == "I am allergic to sesame."


@pytest.fixture(scope="module")
def talk(api):
    scope = {"userId": uuid4().hex}

    def thread(name, day, *lines):
        turns = [line.split(": ") for line in lines]
        api.record(
            scope | {"threadId": name},
            *({"speaker": who, "text": text, "occurredAt": day} for who, text in turns),
        )

    thread(
        "a", "2023-03-04", "Bo: Which trail did you walk, Ada?", "Ada: The Ridgeway, end to end."
    )
    thread("b", "2023-06-10", "Ada: I cooked a mushroom risotto.", "Bo: I cooked a lentil stew.")
    thread("c", "2023-09-21", "Ada: I cooked a fish pie.", "Ada: My sister Ines is coming over.")
    thread("d", "2023-11-02", "Ada: Ines repairs violins for a living.", "Bo: I restore furniture.")
    thread("e", "2023-12-02", *(f"Bo: Parcel {n} came, and went in the shed." for n in range(40)))
    return scope


@pytest.mark.parametrize(
    ("question", "answer", "signal"),
    [
        ("Which trail did Ada walk?", "The Ridgeway, end to end.", "reply"),
        ("What did Ada cook on 21 September 2023?", "I cooked a fish pie.", "date"),
        ("What did Ada cook in June 2023?", "I cooked a mushroom risotto.", "date"),
    ],
)
def test_the_graph_picks_among_like_turns(api, talk, question, answer, signal):
    best = api.search(talk, question)[0]
    assert best["memory"]["text"] == answer
    assert best["signals"][signal] > 0


def test_the_speaker_whom_a_question_names_comes_first(api, talk):
    assert api.found(talk, "What did Bo cook?")[0] == "I cooked a lentil stew."


def test_a_role_leads_to_the_entity_that_holds_it(api, talk):
    question = "Tell me about Ada's sister"
    (hit,) = [each for each in api.search(talk, question) if "violins" in each["memory"]["text"]]
    assert hit["signals"]["keywords"] > 0
    assert "Ines repairs violins" in api.block(talk, question)


def test_a_note_is_not_drowned_by_a_chat(api, talk):
    api.remember(talk | {"agentId": "notes"}, "Takes 20 mg of atorvastatin nightly")
    assert "atorvastatin" in api.block(talk | {"agentId": "notes"}, "What medication am I on?")


def test_rerank_adds_the_cross_encoders_score(api, talk):
    question = "Which of my friends mends stringed instruments?"
    plain = {hit["memory"]["id"]: hit["score"] for hit in api.search(talk, question, limit=24)}
    hits = api.search(talk, question, rerank=True)
    best = max(hits, key=lambda hit: hit["signals"]["rerank"])
    assert best["memory"]["text"] == "Ines repairs violins for a living."
    assert best["score"] == pytest.approx(
        plain[best["memory"]["id"]] + best["signals"]["rerank"], abs=0.05
    )
    assert "violins" in api.block(talk, question, rerank=True)
