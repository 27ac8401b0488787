"""A program that is written against the first release, and calls every method of its client.

    python program.py URL PREFIX

It runs with a release's own `graphsvc.client`. It stores one of everything under ids that begin
with PREFIX, and prints as JSON the ids that it made and what it saw.
"""

import asyncio
import json
import sys
import time
from datetime import UTC, datetime

import graphsvc
from graphsvc import client as library
from graphsvc.client import Action, AsyncClient, Client, Filter, NewMemory, Turn, Usage

HOOK = """mutation($w: ID!) { createHook(hook: {workflowId: $w, event: ON_COMPLETE,
  action: {type: NOTIFY, text: "Ended {{run.status}}"}}) { id } }"""
KEY = """mutation($u: String) {
  createApiKey(name: "Phone", role: READER, scope: {userId: $u}) { secret } }"""
AGENT = """mutation($a: ID!) {
  saveAgent(agent: {id: $a, name: "Clerk", systemPrompt: "Be brief.", tools: ["find"]}) { id } }"""
OPEN_DELIVERIES = "{ deliveries(status: PENDING) { totalCount } }"


def day(year):
    return datetime(year, 1, 1, tzinfo=UTC)


def wait_for(condition):
    for _ in range(1800):
        if result := condition():
            return result
        time.sleep(0.1)
    raise TimeoutError


def error_of(call):
    try:
        call()
    except library.GraphsvcError as error:
        return [type(error).__name__, error.field]


def use_memory(user, ids, seen):
    thread = user.within(thread_id="t")
    turns = thread.record_turns(
        Turn("I live in Boston.", speaker="Ada", occurred_at=day(2021), external_id="first"),
        Turn("I moved to Denver.", speaker="Ada", occurred_at=day(2022)),
        Turn("Calling.", "assistant", tool_call_ids=["a"], metadata={"big": 2**70}),
        Turn("Zoë keeps bees 🐝", "tool", tool_call_ids=["a"]),
        "The kiln is in the barn.",
    )
    note, limit, mistake = user.remember(
        NewMemory("Owns a kayak", kind="gear", metadata={"a": [1]}, expires_at=day(2999)),
        NewMemory("The limit is 50", occurred_at=day(1950)),
        "A mistake",
    )
    user.remember(NewMemory("The limit is 80", supersedes=limit.id, confidence=0.5))
    user.within(hai_id="laptop").remember("Only on the laptop")
    (stranger := user.within(user_id=user.scope["user_id"] + "-gone")).remember("Erase me")
    wipe = thread.safe_wipe(1, keep_last=1)
    page = user.memories(filter=Filter(kinds=["turn"]), first=2)
    rest = user.memories(filter=Filter(kinds=["turn"]), after=page.page_info.end_cursor)
    ids |= {"turn": turns[0].id, "note": note.id}
    seen |= {
        "erased": [user.forget(mistake.id), stranger.forget_scope()],
        "wipe": [wipe.wiped, wipe.marker, [each.text for each in thread.thread().messages]],
        "turns": sorted(each.text for each in page.nodes + rest.nodes),
        "search": user.search("boat", filter=Filter(kinds=["gear"]))[0].memory.metadata,
        "context": "Denver" in user.context("Where does Ada live?").text,
        "prompt": [each.name for each in user.prompt("Where is the kiln?").sections],
    }


def use_workflows(agent, prefix, ids, seen):
    steps = {"say": Action("LOG", "Hello {{input.name}}"), "keep": Action("MEMORY", "{{output}}")}
    served = agent.save_workflow(f"{prefix}-served", "Greet", steps, description="Says hello").id
    worked = agent.save_workflow(f"{prefix}-worked", "Backup").id
    agent.graphql(HOOK, w=served)
    scheduled = agent.create_trigger(served, "every 29 February at 9am", timezone="Asia/Tokyo")
    webhook = agent.create_trigger(served, type="WEBHOOK")
    agent.create_trigger(worked, type="EVENT", event=prefix)
    agent.create_trigger(worked, type="EVENT", event=f"run.cancelled:{served}")
    # They must end in the order of their ids, since the first release's `lastRun` went by id.
    first = agent.start_run(served, {"name": "Ada"}, "once")
    outputs = [wait_for(lambda: agent.run(first.id).output)]
    second = agent.fire_trigger(scheduled.id, {"name": "Bo"})
    outputs.append(wait_for(lambda: agent.run(second.id).output))
    wait_for(lambda: not agent.graphql(OPEN_DELIVERIES)["deliveries"]["totalCount"])

    agent.emit_event(prefix, {"disk": 1})
    run = agent.claim_run(worked)
    agent.report_step(run, "copy", error="No tape", usage=Usage(3, 2, 1))
    agent.add_checkpoint(run, "INSIGHT", "The tape drive needs cleaning first.")
    failed = agent.finish_run(run, error="Not copied")
    agent.start_run(worked)
    still_open = agent.claim_run(worked, 86_400)
    ids |= {"workflow": served, "run": first.id, "openRun": still_open.id}
    ids |= {"webhookPath": webhook.path, "webhookSecret": webhook.secret}
    seen |= {
        "outputs": outputs,
        "failed": [failed.status, failed.input, [each.error for each in failed.steps]],
        "workflows": [each.name for each in agent.workflows().nodes],
        "schedule": [scheduled.schedule.cron, agent.parse_schedule("weekdays at 9am").cron],
        "errors": [
            error_of(lambda: agent.remember(" ")),
            error_of(lambda: agent.start_run("none")),
            error_of(lambda: agent.finish_run(run)),
            error_of(lambda: agent.parse_schedule("biweekly")),
        ],
    }


async def use_key(url, secret, user_id):
    async with AsyncClient(url, secret, user_id=user_id) as client:
        return [(await client.current_key()).role, (await client.thread()) is None]


def main(url, prefix):
    ids, seen = {"userId": f"{prefix}-user", "agentId": f"{prefix}-agent"}, {}
    user = Client(url, user_id=ids["userId"], agent_id=ids["agentId"])
    user.graphql(AGENT, a=ids["agentId"])
    use_memory(user, ids, seen)
    use_workflows(user, prefix, ids, seen)
    ids["key"] = user.graphql(KEY, u=ids["userId"])["createApiKey"]["secret"]
    seen["key"] = asyncio.run(use_key(url, ids["key"], ids["userId"]))
    user.close()
    print(json.dumps({"package": graphsvc.__file__, "ids": ids, "seen": seen}))


if __name__ == "__main__":
    main(*sys.argv[1:])
