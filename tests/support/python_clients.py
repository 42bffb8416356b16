"""Official Python MCP clients for tests: one JSON request per line on stdin, one response per line on stdout."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

SETUP = json.loads(sys.argv[1])
HEADERS = {"Authorization": f"Bearer {SETUP['http_token']}"}


def create_transport(kind):
    if kind == "stdio":
        return StdioServerParameters(command=SETUP["shim"], env=SETUP["env"])
    if kind == "sse":
        return sse_client(SETUP["sse_url"], headers=HEADERS)
    return streamable_http_client(SETUP["mcp_url"], http_client=httpx2.AsyncClient(headers=HEADERS, timeout=60))


def send_response(request, value):
    print(json.dumps({"id": request["id"], "response": value}), flush=True)


async def run_client(connect_request, requests):
    info = Implementation(name=connect_request["name"], version="1.0.0")
    transport = create_transport(connect_request["kind"])
    async with Client(transport, mode=connect_request["protocolVersion"], client_info=info) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        send_response(connect_request, {"tools": tools, "revision": client.protocol_version})
        while request := await requests.get():
            result = await client.call_tool(request["tool"], request["args"])
            send_response(request, result.model_dump(mode="json", by_alias=True))


async def main():
    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    queues = {}
    async with asyncio.TaskGroup() as clients:
        async for line in lines:
            request = json.loads(line)
            if "kind" in request:
                queues[request["name"]] = asyncio.Queue()
                clients.create_task(run_client(request, queues[request["name"]]))
            else:
                queues[request["name"]].put_nowait(request)
        for requests in queues.values():
            requests.put_nowait(None)


asyncio.run(main())
