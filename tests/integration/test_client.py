from datetime import UTC, datetime

import httpx
import pytest

from graphsvc import client as library
from graphsvc.client import Action, AsyncClient, Client, Filter, NewMemory, Turn, Usage
from graphsvc.store.managed.server import free_port
from tests.support.api import ADMIN_KEY, eventually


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
        library.UnavailableError: Client(f"http://127.0.0.1:{free_port()}", retries=0).current_key,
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


def test_a_turn_whose_reply_was_lost_is_stored_once(api, client, uid):
    sent = []

    class LosingTheFirst(httpx.HTTPTransport):
        def handle_request(self, request):
            sent.append(response := super().handle_request(request))
            if len(sent) == 1:
                response.close()
                raise httpx.ReadError("Reset")
            return response

    with Client(api.url, user_id=uid, transport=LosingTheFirst()) as unlucky:
        unlucky.record_turns("ok", "ok")
    assert (len(sent), len(client.thread().messages)) == (2, 2)


def test_a_rate_limit_is_waited_out(serve_with, uid):
    limited = serve_with(admin_key=ADMIN_KEY, rate_limit=1)
    with pytest.raises(library.RateLimitError) as refusal:
        for _ in range(1000):
            Client(limited.url, ADMIN_KEY, retries=0).current_key()
    assert refusal.value.retry_after == 1
    assert Client(limited.url, ADMIN_KEY).delete_trigger(uid) is False


def test_each_reads_all_pages_and_a_page_can_be_counted(client):
    stored = client.remember("One", "Two", "Three")
    assert {e.id for e in client.each(client.memories, first=2)} == {each.id for each in stored}
    assert [client.memories(first=1, count=c).total_count for c in (True, False)] == [3, None]


def test_a_memory_and_an_entity_come_with_what_is_linked_to_them(client):
    (turn,) = client.record_turns("I live in Lisbon.")
    assert "Lisbon" in [each.name for each in client.memory(turn.id).entities]
    client.record_turns("I live in Porto now.")
    (now,), (ever,) = (client.entity_details("Lisbon", include_superseded=e).nodes for e in (0, 1))
    assert (now.relations, [each.current for each in ever.relations]) == ([], [False])


@pytest.mark.parametrize("ids", [(), ("user_id",), ("agent_id",), ("user_id", "agent_id")])
def test_each_kind_of_key_can_read_the_whole_of_its_triggers_and_runs(locked, uid, ids):
    admin = Client(locked.url, ADMIN_KEY, agent_id=uid)
    admin.save_workflow(uid, "Greet", {"say": Action("NOTIFY", "Hello")})
    admin.create_hook(uid, "ON_COMPLETE", Action("LOG", "Done"))
    shared = admin.create_trigger(uid, type="MANUAL")
    user = admin.within(user_id=uid)
    own, run = user.create_trigger(uid, type="MANUAL"), user.fire_trigger(shared.id)
    eventually(lambda: admin.deliveries(uid, status="DELIVERED").nodes)

    key = Client(locked.url, ADMIN_KEY, **dict.fromkeys(ids, uid)).create_api_key("Test", "WRITER")
    client = Client(locked.url, key.secret, user_id=uid)
    assert [each.workflow.id for each in client.triggers().nodes] == [uid]
    assert client.trigger(own.id).stats.runs == 0
    assert client.run_details(run.id).notifications[0].text == "Hello"
    assert [each.id for each in client.runs(uid).nodes] == [run.id]
    assert admin.revoke_api_key(key.id)


def test_a_subscription_is_in_place_on_entry_and_gives_only_the_scopes_events(api, client, uid):
    agent = client.within(agent_id=uid)
    agent.save_workflow(uid, "Greet", {"say": Action("NOTIFY", "Hello {{input.name}}")})
    with client.notifications() as notes, client.run_updates(uid) as updates:
        agent.within(user_id="a stranger").start_run(uid, {"name": "stranger"})
        run = agent.start_run(uid, {"name": "Zoë\u2028"})
        assert next(notes).text == "Hello Zoë\u2028"
        assert (next(updates).status, next(updates).id) == ("PENDING", run.id)
    eventually(lambda: not (api.service.feed._subscribers or api.service.inbox._subscribers))
    with pytest.raises(library.InvalidInputError, match="nothing"):
        client.subscribe("subscription { nothing }").__enter__()


@pytest.mark.anyio
async def test_the_async_client_pages_and_subscribes_until_its_key_is_revoked(locked, uid):
    key = locked.with_key(agentId=uid)
    async with AsyncClient(locked.url, key.secret, agent_id=uid) as client:
        await client.save_workflow(uid, "Idle")
        async with client.run_updates() as updates:
            runs = [(await client.start_run(uid)).id for _ in range(2)]
            assert [(await anext(updates)).id for _ in runs] == runs
            assert [each.id async for each in client.each(client.runs, first=1)] == runs[::-1]
            locked.revoke(key.key)
            Client(locked.url, ADMIN_KEY).start_run(uid)
            with pytest.raises(library.UnauthenticatedError):
                await anext(updates)
