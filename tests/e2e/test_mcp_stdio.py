"""`graphsvc mcp`, through the SDK's own client."""

import pytest

from tests.support.mcp import over_stdio, refused, said

pytestmark = pytest.mark.anyio


async def test_stdio_relays_to_a_service_under_its_key(locked, uid):
    key = locked.with_key(agentId=uid).secret
    async with over_stdio("--url", locked.url, "--user", "u1", GRAPHSVC_KEY=key) as mcp:
        await said(mcp, "remember", text="Drinks oolong")
        assert "FORBIDDEN" in await refused(mcp, "remember", text="x", user_id="u2")
        assert "FORBIDDEN" in await refused(mcp, "remember", text="x", agent_id="another")
    assert locked.texts({"userId": "u1", "agentId": uid}) == ["Drinks oolong"]


async def test_stdio_with_no_url_opens_the_data_folder(api, data_dir, user, uid):
    api.remember(user, "The bicycle is in the cellar.")
    async with over_stdio("--data-dir", data_dir, "--user", uid) as mcp:
        assert "cellar" in await said(mcp, "get_context", query="Where is the bicycle?")
