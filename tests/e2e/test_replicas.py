"""Further replicas, each a process of its own on the same Neo4j."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import pairwise

from tests.support.api import eventually
from tests.support.flows import Flows, step, webhook
from tests.support.processes import command, environment_of, serving
from tests.support.remotes import NEVER, Gate


def test_a_server_logs_json_without_secrets_and_finishes_its_work_on_sigterm(
    external, chat, receiver, tmp_path
):
    gate = Gate('{"cron": "0 9 * * *"}')
    settings = environment_of(external) | {
        "GRAPHSVC_ADMIN_KEY": "admin-key-1",
        "GRAPHSVC_LLM_URL": chat.url,
        "GRAPHSVC_LLM_KEY": chat.KEY,
        "GRAPHSVC_LLM_MODEL": chat.model(gate),
        "GRAPHSVC_LOG_LEVEL": "DEBUG",
    }
    with (
        (tmp_path / "log").open("w") as file,
        serving(tmp_path / "unused", file, **settings) as (process, api),
        ThreadPoolExecutor() as pool,
    ):
        writer = api.with_key()
        flows = Flows(writer)
        workflow = flows.save(send=webhook(receiver.url, secret="signing-secret"))
        flows.once(workflow)
        reply = writer.http.get(f"/graphql?x={writer.secret}", headers={"X-Request-ID": "mine-1"})
        assert reply.headers["X-Request-ID"] == "mine-1"
        made = api.http.post(
            "/graphql", json={"query": "{ __typename }"}, headers={"X-Request-ID": "a b"}
        )

        held = pool.submit(flows.trigger, workflow, schedule="jeden Tag", enabled=False)
        assert gate.reached.wait(60)
        process.terminate()
        eventually(lambda: not api.is_ready())
        gate.open.set()
        assert held.result()["id"].startswith("trg-")
        assert process.wait() == 0
    assert not (tmp_path / "unused").exists()

    text = (tmp_path / "log").read_text()
    lines = {line.get("requestId"): line for line in map(json.loads, text.splitlines())}
    assert (
        lines["mine-1"].items() >= {"status": 400, "key": writer.key, "route": "/graphql"}.items()
    )
    assert lines[made.headers["X-Request-ID"]]["code"] == "OK"
    secrets = (
        writer.secret,
        "signing-secret",
        *(settings[n] for n in settings if n.endswith(("KEY", "WORD"))),
    )
    assert [each for each in secrets if each in text] == []


def test_a_killed_replicas_run_goes_on_from_the_unfinished_entry_of_its_loop(
    flows, external, settings, receiver, idle
):
    receiver.answers["/second"] = ["a", NEVER, "b", "c"]
    loop = step(webhook(f"{receiver.url}/second", body="{{item}}"), forEach="['x', 'y', 'z']")
    run = flows.start(flows.save(first=webhook(f"{receiver.url}/first"), second=loop))
    variables = {
        "GRAPHSVC_NEO4J_URI": external.neo4j_uri,
        "GRAPHSVC_NEO4J_PASSWORD": external.neo4j_password.get_secret_value(),
        "GRAPHSVC_WEBHOOK_ALLOW": "127.0.0.1",
        "GRAPHSVC_LEASE_SECONDS": "4",
    }
    with subprocess.Popen(command("serve", "--port", 0), env=os.environ | variables) as replica:
        try:
            eventually(lambda: receiver.to("/second")[1:])
        finally:
            replica.kill()
    settings.max_runs = 32

    ended = flows.ended(run)
    assert (ended["status"], ended["output"]) == ("SUCCESS", ["a", "b", "c"])
    entries = flows.run(run, "entries { attempt }")["entries"]
    assert [each["attempt"] for each in (*ended["steps"], *entries)] == [1, 1, 1, 2, 1]
    assert [call.json for call in receiver.calls[1:]] == ["x", "y", "y", "z"]
    assert len({call.headers["webhook-id"] for call in receiver.to("/second")}) == 3


def test_two_processes_one_of_them_killed_make_one_run_a_slot(
    api, flows, external, tmp_path, monkeypatch
):
    workflow = flows.save()

    async def stand_still(*_):
        return False

    # Only the two processes may fire.
    with (
        serving(tmp_path, TZ="Asia/Tokyo", **environment_of(external)) as (first, _),
        serving(tmp_path, **environment_of(external)),
        monkeypatch.context() as patch,
    ):
        patch.setattr(type(api.service.firing), "fire_due", stand_still)
        patch.setattr("graphsvc.workflows.triggers.scheduler.TriggerScheduler.set", lambda *_: None)
        made = [flows.trigger(workflow, schedule="every second") for _ in range(10)]
        eventually(lambda: len(flows.fired(made[-1]["id"])) >= 3)
        first.kill()
        eventually(lambda: len(flows.fired(made[-1]["id"])) >= 7)
        paused = [flows.edit(each["id"], enabled=False) for each in made]
    for each, last in zip(made, paused, strict=True):
        times = [datetime.fromisoformat(run["scheduledFor"]) for run in flows.fired(each["id"])]
        assert times[0].isoformat() == each["nextFireAt"]
        assert {later - earlier for earlier, later in pairwise(times)} == {timedelta(seconds=1)}
        assert (last["stats"]["runs"], last["stats"]["missed"]) == (len(times), 0)
