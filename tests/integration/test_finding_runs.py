"""Filters on the list of runs."""

from datetime import UTC, datetime, timedelta

import pytest

from graphsvc.client import Client
from graphsvc.store.run_tags import tag_older_runs
from graphsvc.workflows import repository
from tests.support.flows import wait


@pytest.fixture
def refunds(flows, uid):
    workflow, runs = flows.save(uid, approval=wait()), []
    for number, user in enumerate((f"{uid}a", f"{uid}b", f"{uid}a")):
        input = {"shop": uid, "order": {"id": number, "tags": ["x"]}, "sum": 40.0 + number % 2}
        runs.append(run := flows.start(workflow, input, user))
        flows.resume(run, {"approved": number == 0}, "approval")
        flows.ended(run)
    return workflow, runs


@pytest.mark.parametrize("is_common", [False, True])
def test_runs_are_found_by_user_time_input_and_output(api, refunds, uid, monkeypatch, is_common):
    monkeypatch.setattr(repository, "MAX_TAGGED", 0 if is_common else 10)
    (workflow, runs), client = refunds, Client(api.url)
    times = [client.run(id).created_at for id in runs]

    def found(workflow=workflow, **filter):
        places = [
            runs.index(each.id) for each in client.each(client.runs, workflow, first=1, **filter)
        ]
        assert client.runs(workflow, count=True, **filter).total_count == len(places)
        return places

    assert found(None, user_id=f"{uid}a") == found(None, input={"shop": uid, "sum": 40}) == [2, 0]
    assert found(input={"order": {"id": 1.0, "tags": ["x"]}}) == [1]
    assert found(input={"id": 1}) == found(input={"sum": "40"}) == found(input={"a) OR *": 1}) == []
    assert (found(since=times[1]), found(until=times[1])) == ([2, 1], [1, 0])
    assert found(since=datetime.now(UTC) - timedelta(days=7), output={"approved": False}) == [2, 1]
    assert found(since="1900-01-01", until="9999-01-01", input={}) == [2, 1, 0]


def test_a_users_key_finds_no_other_users_run(locked, refunds, uid):
    client = Client(locked.url, locked.with_key(userId=f"{uid}b").secret)
    assert [each.id for each in client.runs(input={"shop": uid}).nodes] == refunds[1][1:2]
    assert client.runs(user_id=f"{uid}a").nodes == []


def test_runs_of_an_earlier_format_are_tagged(api, refunds, cypher, uid):
    cypher("MATCH (r:Run WHERE r.id IN $ids) REMOVE r.inputTags, r.outputTags", ids=refunds[1])
    api.portal.call(tag_older_runs, api.service.database)
    found = Client(api.url).runs(input={"shop": uid}, output={"approved": True})
    assert [each.id for each in found.nodes] == refunds[1][:1]
