"""What is forgotten or edited is gone everywhere, and nothing false is made of the rest."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from uuid import uuid4

import pytest

from graphsvc.client import ConflictError, NotFoundError, Turn
from graphsvc.memory.scope import Scope
from tests.support.api import exported
from tests.support.flows import log, refusal

FILLER = "The ferry leaves at 7 from pier 4.", "We decided to book the cabin for March."


def texts(client):
    return sorted(each.text for each in client.memories(first=200).nodes)


def facts(client, word=""):
    return [e for e in client.memories().nodes if e.kind == "fact" and word in e.text]


def stored(api, user_id):
    return exported(api, Scope(user_id)).decode()


@pytest.mark.parametrize(
    ("said", "word", "left"),
    [
        ("My friend Oskar lives in Bergen and works at Equinor.", "friend", None),
        ("My wife Ines is allergic to penicillin.", "wife", None),
        ("I'm allergic to peanuts and shellfish", "peanuts", None),
        ("My friend Oskar is visiting. I work at Acme.", "friend", "… I work at Acme."),
        ("My wife is called Ines. She lives in Porto.", "wife", "… She lives in Porto."),
    ],
)
def test_a_fact_goes_with_its_whole_sentence_as_the_preview_says(client, said, word, left):
    (turn,) = client.record_turns(said)
    before, fact = client.memories().nodes, facts(client, word)[0]
    effects = {each.memory.id: each.remaining_text for each in client.forget_preview(fact.id)}
    assert effects[turn.id] == left

    client.forget(fact.id)
    assert texts(client) == sorted(filter(None, (effects.get(e.id, e.text) for e in before)))


def test_an_edit_reaches_the_summary_and_the_next_one(client):
    turn, *_ = client.record_turns("We decided to hire Brannagh for 900 euros.", *FILLER)
    assert "Brannagh" in client.safe_wipe(1000, keep_last=0, force=True).summary.text
    client.update_memory(turn.id, text="We decided to hire Okafor for 900 euros.")
    summary = client.thread().summary.text
    assert ("Okafor" in summary, "cabin" in summary) == (True, True)
    client.record_turns("The deadline is 3 May.")
    assert "Okafor" in client.safe_wipe(1000, keep_last=0, force=True).summary.text
    assert "Brannagh" not in " ".join(texts(client))


def test_of_two_edits_from_one_version_the_second_is_refused(client):
    (note,) = client.remember("The gate code changes on Mondays.")
    first = client.update_memory(note.id, text="It changes daily.", expected_version=note.version)
    with pytest.raises(ConflictError, match="is at 2"):
        client.update_memory(note.id, text="It never changes.", expected_version=note.version)
    assert (note.version, first.version, texts(client)) == (1, 2, ["It changes daily."])


def test_an_entity_goes_from_all_the_users_scopes_and_reminders(api, flows, client, uid, stepped):
    coach, clerk = (client.within(agent_id=uuid4().hex) for _ in range(2))
    coach.record_turns("My ex Tobias Wren keeps calling me.")
    clerk.record_turns("Tobias Wren has the number 555 0142.", *FILLER)
    client.within(agent_id=uuid4().hex).record_turns("My dentist Tobias Lind is very gentle.")
    client.remember("tobias wren still has my spare key")
    client.remind("Block Tobias Wren", "every day at 7pm")
    client.remind("Return the books to Tobias Wren", "in 1 second")
    stepped.advance(seconds=2)
    assert client.inbox().nodes
    run = flows.start(flows.save(), {"to": "Tobias Wren"}, uid)
    (entity,) = coach.entities("Tobias Wren").nodes
    assert [each.id for each in client.entity_remains(entity.id)] == [run]

    reply = api.send("mutation($id: ID!) { forgetEntity(id: $id) { text } }", id=entity.id)
    assert reply["extensions"] == {"notErased": [{"kind": "run", "id": run}]}
    flows.cancel(run)
    flows.delete("Run", run)
    assert "wren" not in stored(api, uid).lower()
    assert {*FILLER, "My dentist Tobias Lind is very gentle."} <= set(texts(client))


def test_only_what_the_preview_listed_is_erased(client):
    client.record_turns("My ex Tobias keeps calling me.")
    (entity,) = client.entities("Tobias").nodes
    listed = [each.id for each in client.forget_entity(entity.id, dry_run=True)]
    client.record_turns(later := "The court hearing with Tobias is on 4 May.")
    assert [each.id for each in client.forget_entity(entity.id, only=listed)] == listed
    assert texts(client) == [later]


def test_a_forgotten_turn_does_not_return_until_its_thread_is_forgotten(api, client, uid):
    """Field report F72."""
    thread, said = client.within(thread_id="chat"), ["I see Dr Brannagh.", *FILLER]
    turns = [Turn(text, external_id=str(at)) for at, text in enumerate(said)]
    thread.forget(thread.record_turns(*turns[:2])[0].id)
    assert [each.text for each in thread.record_turns(*turns)] == said[1:]
    assert '"Tombstone"' in stored(api, uid)
    assert "Brannagh" not in stored(api, uid)
    thread.forget_scope()
    assert [each.text for each in thread.record_turns(*turns)] == said


def test_a_forgotten_user_leaves_no_id_and_their_worker_is_stopped(api, flows, cypher, uid):
    agent = uuid4().hex
    flows.once(flows.save(agent, tell={"type": "NOTIFY", "text": "Hi"}, say=log()), user=uid)
    run = flows.begin(flows.save(agent), user=uid)
    api.forget(ids=[api.record({"userId": uid}, {"text": "Hello", "externalId": "1"})[0]["id"]])
    api.with_key(userId=uid)
    api.forget(scope={"userId": uid})

    assert refusal(flows.note, run["id"], "INSIGHT", "They pay late.").code == "CONFLICT"
    assert refusal(api.remember, run["scope"], "They pay late.").code == "CONFLICT"
    assert refusal(api.record, run["scope"], "They pay late.").code == "CONFLICT"
    holders = "MATCH (n) WHERE $id IN [key IN keys(n) | n[key]] RETURN labels(n) AS labels"
    assert cypher(holders, id=uid) == []


ERASURES = {
    "fact": lambda client, turn: client.forget(*(each.id for each in facts(client, "Brannagh"))),
    "turn": lambda client, turn: client.forget(turn.id),
    "entity": lambda client, turn: client.forget_entity(client.entities("Brannagh").nodes[0].id),
    "scope": lambda client, turn: client.forget_scope(),
    "edit": lambda client, turn: client.update_memory(turn.id, text="I work from home."),
}


@pytest.mark.parametrize("erasure", ERASURES)
def test_no_wipe_or_edit_that_races_an_erasure_keeps_its_words(api, client, erasure):
    def after(seconds, call, *arguments, **options):
        time.sleep(max(0, seconds))
        with suppress(NotFoundError, ConflictError):
            call(*arguments, **options)

    for lead in -0.1, -0.03, 0, 0.03, 0.08, 0.15:
        own = client.within(user_id=uuid4().hex)
        turn, other, _ = own.record_turns("I work at Brannagh. I live in Leeds.", *FILLER)
        with ThreadPoolExecutor(3) as pool:
            jobs = [
                pool.submit(after, lead, own.safe_wipe, 1000, keep_last=0, force=True),
                pool.submit(after, lead, own.update_memory, other.id, text="The ferry is at 8."),
                pool.submit(after, lead, own.update_memory, turn.id, pinned=True),
            ]
            time.sleep(max(0, -lead))
            ERASURES[erasure](own, turn)
            for job in jobs:
                job.result()
        assert "Brannagh" not in " ".join(texts(own)), lead
        assert "at 7" not in " ".join(texts(own)), lead
        assert erasure == "edit" or "Brannagh" not in stored(api, own.scope["user_id"]), lead
