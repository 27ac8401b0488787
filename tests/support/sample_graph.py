"""Fills an empty graph with every kind of node and relation but a thread's kept profile."""

from benchmarks.faults.world import World
from graphsvc.client import Client
from tests.support.api import UPDATE
from tests.support.flows import Flows, log


def store_one_of_everything(api):
    """Gives the two agents' `World`, which is part of it."""
    world = World(api.send)
    _store_memories(api)
    _store_workflows(Flows(api))
    api.with_key(userId="ada")
    return world


def _store_memories(api):
    scope = {"userId": "ada", "agentId": "helper", "threadId": "t"}
    turns = ("I live in Boston.", "I moved to Denver.")
    api.record(scope, *({"text": text, "speaker": "Ada", "metadata": {"a": 1}} for text in turns))
    Flows(api).wipe(scope, keep=0, force=True)
    (note,) = api.remember({"userId": "u"}, "My sister Liz has a kiln.")
    api.call(UPDATE, id=note["id"], text="My sister Liz has a loom.")
    with Client(api.url, user_id="u", agent_id="shop") as coder:
        rule = "In every project of mine, write commit messages in the imperative mood."
        coder.record_turns(rule, generalize=True)
        assert coder.within(agent_id=None).profile()
    with Client(api.url, user_id="mover") as mover:
        for said in ("I live in Leeds.", "I moved to Bristol."):
            mover.record_turns(said)
        mover.remove_revision(mover.revisions()[0].id)


def _store_workflows(flows):
    workflow = flows.save(tell={"type": "NOTIFY", "text": "Hello"}, fail=log("{{input.none}}"))
    flows.hook(workflow, "ON_ERROR", log())
    flows.once(workflow), flows.once(workflow)
    flows.trigger(flows.save(), type="EVENT", event=f"run.ended:{workflow}")
    flows.ended(flows.fire(flows.trigger(workflow, schedule="0 0 29 2 *")["id"]))
