from datetime import UTC, datetime

import pytest

from graphsvc import client as library
from graphsvc.client import Action, AsyncClient, Client, Filter, NewMemory, Turn, Usage
from graphsvc.store.managed.server import free_port
from tests.support.api import eventually


def test_what_is_said_in_one_thread_is_known_in_another(client):
    said = datetime(2026, 3, 10, 9, tzinfo=UTC)
    first = client.within(thread_id="first")
    turns = first.record_turns(
        Turn("I moved to Lisbon.", occurred_at=said), Turn("Oh!", "assistant")
    )
    assert (turns[0].occurred_at, turns[1].role) == (said, "assistant")
    assert [each.text for each in first.thread().messages] == ["I moved to Lisbon.", "Oh!"]

    second = client.within(thread_id="second")
    block = second.context("Where do I live?")
    assert "Lisbon" in str(block) and str(block) in str(second.prompt("Where do I live?"))
    assert block.items[0].score == pytest.approx(sum(block.items[0].signals.values()))
    assert second.thread() is None
    assert not client.within(user_id="a stranger").context("Where do I live?")
    assert first.safe_wipe(1, keep_last=1).thread.summary.kind == "summary"


def test_metadata_keeps_its_keys_and_numbers(client):
    metadata = {"snake_case": {"camelCase": 2**70}, "none": None}
    client.remember(NewMemory("Owns a kayak", kind="gear", metadata=metadata), "Likes figs")
    (hit,) = client.search("boat", filter=Filter(kinds=["gear"]))
    assert hit.memory.metadata == metadata
    page = client.memories(first=1)
    rest = client.memories(after=page.page_info.end_cursor)
    assert {each.text for each in page.nodes + rest.nodes} == {"Owns a kayak", "Likes figs"}


def test_forgetting_stays_within_the_scope_and_needs_ids(client, uid):
    neighbour = client.within(user_id=f"{uid}-2")
    (mine, _), (theirs,) = client.remember("One", "Two"), neighbour.remember("Three")
    assert (client.forget(), client.forget(theirs.id), client.forget(mine.id)) == (0, 0, 1)
    assert client.forget_scope() == 1
    assert len(neighbour.memories().nodes) == 1


def test_a_worker_runs_a_triggered_workflow(client, uid):
    agent = client.within(agent_id=uid)
    workflow = agent.save_workflow(uid, "Backup")
    agent.create_trigger(uid, type="EVENT", event=uid, input={"disk": "a"})
    (queued,) = agent.emit_event(uid, {"size": 2}, key="once")
    run = agent.claim_run(workflow.id)
    assert (run.id, run.input, run.scope["user_id"]) == (queued.id, {"disk": "a", "size": 2}, uid)
    agent.report_step(run, "copy", [1], usage=Usage(3, 2))
    agent.add_checkpoint(run, "INSIGHT", "The tape drive needs cleaning first.")
    assert agent.finish_run(run, "ok").steps[0].output == [1]
    assert "cleaning" in agent.within(**run.scope).context("How do I use the tape drive?").text

    agent.save_workflow(uid, "Backup", {"say": Action("LOG", "Hello {{input.name}}")})
    started = agent.start_run(uid, {"name": "there"})
    assert eventually(lambda: agent.run(started.id).output) == "Hello there"
    assert agent.workflows().nodes == [workflow]


def test_each_code_is_an_error_of_its_own(client, locked, uid):
    agent = client.within(agent_id=uid)
    run = agent.start_run(agent.save_workflow(uid, "Idle").id)
    reader = Client(locked.url, locked.with_key("READER").secret, user_id=uid)
    for error, call in {
        library.InvalidInputError: lambda: client.remember(NewMemory("x", metadata={"a": {1}})),
        library.LimitExceededError: lambda: client.search("x", limit=10**6),
        library.NotFoundError: lambda: client.start_run("none"),
        library.ConflictError: lambda: agent.finish_run(run),
        library.AmbiguousScheduleError: lambda: client.parse_schedule("biweekly"),
        library.InvalidScheduleError: lambda: client.parse_schedule("every 30 February"),
        library.UnauthenticatedError: Client(locked.url, "wrong").current_key,
        library.ForbiddenError: lambda: reader.remember("x"),
        library.UnavailableError: Client(f"http://127.0.0.1:{free_port()}").current_key,
    }.items():
        with pytest.raises(error):
            call()
    with pytest.raises(library.InvalidInputError) as failure:
        client.remember("Fine", " ")
    assert str(failure.value) == "memories[1].text: must not be empty."
    assert failure.value.field == "memories[1].text"
    with pytest.raises(library.UnavailableError, match="HTTP 404"):
        Client(f"{locked.url}/elsewhere").current_key()
    with pytest.raises(TypeError, match="userid"):
        client.within(userid="u")


@pytest.mark.anyio
async def test_the_async_client_takes_its_address_and_key_from_the_environment(
    locked, uid, monkeypatch
):
    monkeypatch.setenv("GRAPHSVC_URL", f"{locked.url}/graphql")
    monkeypatch.setenv("GRAPHSVC_KEY", locked.with_key(userId=uid).secret)
    async with AsyncClient(user_id=uid) as client:
        await client.remember("The spare key is under the fern.")
        assert "fern" in (await client.context("Where is the spare key?")).text
        assert (await client.current_key()).scope["user_id"] == uid
