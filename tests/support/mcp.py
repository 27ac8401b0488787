"""MCP clients from the SDK, and calls that expect a result or an error."""

import os
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.processes import command


@asynccontextmanager
async def over_http(service, key=None, query="", **options):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=300, trust_env=False) as http,
        Client(
            streamable_http_client(f"{service.url}/mcp{query}", http_client=http), **options
        ) as client,
    ):
        yield client


def over_stdio(*arguments, **environment):
    program, *rest = command("mcp", *arguments)
    return Client(StdioServerParameters(command=program, args=rest, env=os.environ | environment))


async def said(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


async def refused(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text
