"""The MCP server, through the SDK's own client."""

import json
from unittest.mock import Mock

import pytest
from mcp import MCPError

from graphsvc.api.rate_limiter import RateLimiter
from tests.support.mcp import over_http, refused, said

pytestmark = pytest.mark.anyio


@pytest.fixture
def any_user(serve_with):
    return serve_with(mcp_any_user=True)


async def test_the_connection_fixes_the_user(api, flows, user, uid):
    note = {"run_id": flows.begin(flows.save(), user=uid)["id"], "type": "INSIGHT", "text": "Pay"}
    api.remember(user, "The locker's number is 4417.")
    ask = {"query": "What is the locker's number?"}
    async with over_http(api) as mcp:
        assert "FORBIDDEN" in await refused(mcp, "get_context", **ask, user_id=uid)
        assert "4417" not in await said(mcp, "get_context", **ask)
        assert "NOT_FOUND" in await refused(mcp, "add_checkpoint", **note)
        stored = json.loads(await said(mcp, "remember", text=f"Is called {uid}"))
    assert api.memory(stored["id"])["scope"]["userId"] == "default"
    async with over_http(api, query=f"?user={uid}") as mcp:
        assert "4417" in await said(mcp, "get_context", **ask)
        await said(mcp, "add_checkpoint", **note)
        assert "FORBIDDEN" in await refused(mcp, "get_context", **ask, user_id="default")
    assert api.http.post(f"/mcp?usr={uid}", json={}).status_code == 400
    assert api.with_key(userId="other").http.post(f"/mcp?user={uid}", json={}).status_code == 403


async def test_a_user_reads_their_own_notifications(api, flows, uid):
    flows.once(flows.save(tell={"type": "NOTIFY", "text": "Call the vet"}), user=uid)
    async with over_http(api, query=f"?user={uid}") as mcp, over_http(api) as stranger:
        sent = json.loads(await said(mcp, "list_notifications"))
        assert (sent["text"], sent["late"]) == ("Call the vet", False)
        assert json.loads(await said(stranger, "mark_read", ids=[sent["id"]])) == {"marked": 0}
        assert json.loads(await said(mcp, "mark_read", ids=[sent["id"]])) == {"marked": 1}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_memory_is_stored_found_and_forgotten(any_user, uid, mode):
    async with over_http(any_user, mode=mode) as mcp:
        tools = (await mcp.list_tools()).tools
        assert len(tools) == 15 and all(each.description for each in tools)
        stored = json.loads(await said(mcp, "remember", text="Is allergic to kiwi", user_id=uid))
        assert "kiwi" in await said(mcp, "get_context", query="What am I allergic to?", user_id=uid)
        assert "kiwi" in await said(mcp, "get_profile", user_id=uid)
        both = await said(mcp, "get_context", query="Any allergy?", profile_chars=900, user_id=uid)
        assert both.count("kiwi") == 1
        assert (
            json.loads(await said(mcp, "search", query="fruit", user_id=uid))["id"] == stored["id"]
        )
        assert json.loads(await said(mcp, "forget", ids=[], user_id=uid)) == {"erased": 0}
        assert json.loads(await said(mcp, "forget", ids=[stored["id"]])) == {"erased": 1}
        assert "Nothing" in await said(mcp, "get_context", query="Any allergy?", user_id=uid)
        assert "INVALID_INPUT" in await refused(mcp, "remember", text="For no one")


async def test_a_memory_is_updated_and_a_person_forgotten(api, any_user, user, uid):
    key = "ghp_" + "a1B2" * 9
    note, _ = api.remember(user, "The van is red.", f"My ex Tobias still has the token {key}.")
    async with over_http(any_user) as mcp:
        edit = {"id": note["id"], "text": "The van is blue."}
        assert "NOT_FOUND" in await refused(mcp, "update_memory", **edit, user_id=f"{uid}x")
        await said(mcp, "update_memory", **edit, user_id=uid)
        assert key not in await said(mcp, "search", query="token", limit=1, user_id=uid)
        listed = json.loads(await said(mcp, "forget_about", name="my ex", user_id=uid))
        assert (listed["erased"], len(listed["memories"]), len(api.texts(user))) == (False, 1, 2)
        await said(mcp, "forget_about", name="tobias", dry_run=False, user_id=uid)
        assert "NOT_FOUND" in await refused(mcp, "forget_about", name="Tobias", user_id=uid)
    assert api.texts(user) == ["The van is blue."]


async def test_a_workflow_is_scheduled_and_a_run_gets_a_checkpoint(api, flows, uid):
    workflow = flows.save(agent=uid)
    run = flows.begin(workflow)["id"]
    async with over_http(api) as mcp:
        assert json.loads(await said(mcp, "list_workflows", agent_id=uid))["id"] == workflow
        await said(mcp, "add_checkpoint", run_id=run, type="INSIGHT", text="Ask first")
        when = {"schedule": "every 29 February at 9am", "timezone": "Asia/Tokyo"}
        made = json.loads(await said(mcp, "schedule_workflow", workflow_id=workflow, **when))
        why = await refused(mcp, "schedule_workflow", workflow_id=workflow, schedule="biweekly")
    assert "AMBIGUOUS_SCHEDULE" in why
    assert flows.look(made["id"])["schedule"]["cron"] == made["schedule"]["cron"] == "0 9 29 2 *"
    assert flows.run(run)["checkpoints"] == [{"type": "INSIGHT", "text": "Ask first"}]


async def test_keys_roles_and_scopes_hold(locked, flows, uid):
    (theirs,) = locked.remember({"userId": f"{uid}-2"}, "The safe's code is 4417.")
    run = flows.begin(workflow := flows.save())["id"]
    async with over_http(locked, locked.with_key(userId=uid).secret) as mcp:
        await said(mcp, "remember", text="The safe's code is 9001.")
        block = await said(mcp, "get_context", query="What is the safe's code?")
        assert "9001" in block and "4417" not in block
        assert "FORBIDDEN" in await refused(mcp, "search", query="code", user_id=f"{uid}-2")
        assert json.loads(await said(mcp, "forget", ids=[theirs["id"]])) == {"erased": 0}
        assert "NOT_FOUND" in await refused(
            mcp, "add_checkpoint", run_id=run, type="ERROR", text="x"
        )
        why = await refused(mcp, "schedule_workflow", workflow_id=workflow, schedule="daily")
        assert "NOT_FOUND" in why
    async with over_http(locked, locked.with_key("READER").secret) as mcp:
        assert "FORBIDDEN" in await refused(mcp, "remember", text="x", user_id=uid)


def test_no_key_and_no_foreign_page_gets_in(api, locked):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for headers in ({"Authorization": ""}, {"Authorization": "Bearer wrong"}):
        assert locked.http.post("/mcp", json=listing, headers=headers).status_code == 401
    foreign = {"Origin": "https://example.com"}
    assert api.http.post("/mcp", json=listing, headers=foreign).status_code == 403


@pytest.mark.parametrize("absent", ["null", ""])
async def test_arguments_are_read_as_hosts_send_them(any_user, user, uid, absent):
    async with over_http(any_user) as mcp:
        stored = await said(mcp, "remember", text="Owns a kiln", user_id=uid, agent_id=absent)
        id = json.loads(stored)["id"]
        await said(mcp, "update_memory", id=id, text=absent, pinned=True, user_id=uid)
        assert "kiln" in await said(mcp, "get_context", query="Hi", user_id=uid, timezone=absent)
        assert id in await said(mcp, "search", query="kiln", limit="5", user_id=uid)
        assert "limit" in await refused(mcp, "search", query="kiln", limit="five", user_id=uid)
        assert json.loads(await said(mcp, "forget", ids=json.dumps([id]))) == {"erased": 1}


async def test_a_tool_call_counts_once_against_the_rate_limit(locked, uid, monkeypatch):
    async with over_http(locked, locked.with_key(userId=uid).secret) as mcp:
        monkeypatch.setattr(RateLimiter, "take", take := Mock())
        await said(mcp, "get_context", query="Anything?")
    assert take.call_count == 1


async def test_no_host_can_hold_a_stream_open_for_changes_to_the_tools(api):
    async with over_http(api) as mcp:
        assert not mcp.server_capabilities.tools.list_changed
        with pytest.raises(MCPError, match="not found"):
            async with mcp.listen(tools_list_changed=True):
                pass
