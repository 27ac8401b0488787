"""Many callers that want the same locks, or new plans, at once."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import UnavailableError
from graphsvc.store import database, query_planning
from graphsvc.store.lock_queue import CONCURRENCY, Reservation
from graphsvc.store.queries import query
from tests.support.api import eventually
from tests.support.flows import refusal

CALLERS = 6


@pytest.fixture
def holding(driver):
    """Keeps a node locked for a block, and gives its transaction and a pool for the callers."""

    @contextmanager
    def hold(pattern, **values):
        with (
            ThreadPoolExecutor(CALLERS) as pool,
            driver.session() as session,
            session.begin_transaction() as holder,
        ):
            lock = f"MATCH (n:{pattern}) SET n.locked = true REMOVE n.locked RETURN n"
            assert holder.run(lock, values).data()
            yield holder, pool

    return hold


@pytest.fixture
def blocked(cypher):
    statuses = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"
    return lambda: len(cypher(statuses))


@pytest.fixture
def queued(monkeypatch):
    """The transactions that have had to queue in the service."""
    wait, tickets = Reservation.wait, []
    monkeypatch.setattr(Reservation, "wait", lambda self: tickets.append(self) or wait(self))
    return tickets


def test_a_users_writes_queue_in_order_and_hold_up_no_other(api, uid, holding, blocked, queued):
    user, stripe = {"userId": uid}, Scope(user_id=uid).stripe
    other = next(id for n in range(9) if Scope(user_id=(id := f"{uid}{n}")).stripe != stripe)
    thread = user | {"threadId": "t"}
    api.record(thread, "First")
    with holding("Lock {stripe: $stripe}", stripe=stripe) as (_, pool):
        for number in range(CALLERS):
            pool.submit(api.record, thread, f"Turn {number}")
            eventually(lambda ahead=number: blocked() and len(queued) == ahead)
        assert api.remember({"userId": other}, "Keeps bees")
        assert blocked() == 1
    said = [each["text"] for each in api.thread(thread)["messages"]]
    assert said == ["First", *(f"Turn {number}" for number in range(CALLERS))]


def test_the_ends_of_an_agents_runs_queue(api, flows, cypher, uid, holding, blocked, queued):
    workflow = flows.save(uid)
    first, *rest = runs = [flows.begin(workflow)["id"] for _ in range(CALLERS + 1)]
    for run in runs:
        flows.report(run, "look")
    flows.finish(first)
    with holding("Pattern {agentId: $agent}", agent=uid) as (_, pool):
        ends = pool.map(flows.finish, rest)
        width = CONCURRENCY["patterns"]
        eventually(lambda: (len(queued), blocked()) == (CALLERS - width, width))
        # Those that queue have let their runs' locks go, and have changed nothing.
        assert {flows.status(run) for run in rest} == {"RUNNING"}
    assert set(ends) == {"SUCCESS"}
    counts = cypher("MATCH (p:Pattern {agentId: $agent}) RETURN p.runs AS runs", agent=uid)
    assert counts == [{"runs": len(runs)}]


def test_a_write_that_times_out_leaves_the_lock_queue(api, user, holding, monkeypatch):
    api.remember(user, "First")
    stripe = Scope(user_id=user["userId"]).stripe
    with holding("Lock {stripe: $stripe}", stripe=stripe) as (_, pool), monkeypatch.context() as m:
        m.setattr(database, "WRITE_SECONDS", 1)
        errors = list(pool.map(lambda text: refusal(api.remember, user, text), ["One", "Two"]))
    assert {(each.code, "within 1 seconds" in each.message) for each in errors} == {
        (UnavailableError.code, True)
    }
    api.remember(user, "Last")
    assert sorted(api.texts(user)) == ["First", "Last"]


def test_a_count_that_waits_for_its_trigger_is_no_deadlock(flows, driver, holding, blocked):
    trigger = flows.trigger(flows.save(), type="MANUAL")["id"]

    def count():
        with driver.session() as once:
            once.run(query("triggers.count"), id=trigger, status="ERROR", seconds=1.0).consume()

    with holding("Trigger {id: $id}", id=trigger) as (holder, pool):
        counting = pool.submit(count)
        eventually(blocked)
        holder.run("MATCH (t:Trigger {id: $id}) SET t.runs = t.runs + 1", id=trigger).consume()
    counting.result()
    assert flows.look(trigger, "stats { runs errors }")["stats"] == {"runs": 1, "errors": 1}


def test_a_query_is_planned_once_whatever_its_parameters(api, monkeypatch):
    planner, store = query_planning.QueryPlanner(), api.service.database
    events = []
    monkeypatch.setattr(query_planning, "PAUSE_SECONDS", 0)

    async def ask(ids):
        call = query_planning.QueryCall.of(query("write.by_identity"), {"identities": ids})
        async with store._session("READ") as session:

            async def run(text, parameters):
                events.append("begin")
                result = await session.run(text, parameters)
                events.append(text.split()[0])
                return result

            with planner.calling(call) as is_due:
                if is_due:
                    await planner.plan(call, run)
                await (await session.run(call.text, call.parameters)).consume()

    async def at_once():
        await asyncio.gather(*map(ask, [[], ["a"], ["b"], ["a", "b"], [1], ["a"] * 10]))

    # The first call goes without EXPLAIN, and the five beside it share one.
    for _ in range(2):
        api.portal.call(at_once)
    assert events == ["begin", "EXPLAIN"]

    # Of those that are due for a review, the first has it, and the others do not wait.
    monkeypatch.setattr(query_planning, "REVIEW_SECONDS", 0)
    api.portal.call(at_once)
    assert events == ["begin", "EXPLAIN"] * 2

    # After a slow review, the next one waits.
    monkeypatch.setattr(query_planning, "SLOW_REVIEW_SECONDS", 0)
    monkeypatch.setattr(query_planning, "PAUSE_SECONDS", 3600)
    for _ in range(2):
        api.portal.call(at_once)
    assert events == ["begin", "EXPLAIN"] * 3
