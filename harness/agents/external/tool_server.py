"""Our tools as an MCP server, on a socket that the agent's sandbox can reach."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

import harness
from harness.interfaces.attempt import AttemptClocks, Endpoint
from harness.interfaces.endings import Ended
from harness.interfaces.messages import ToolCall
from harness.interfaces.tool import Tool, ToolOutput
from harness.sandbox.host_socket import HostSocket, host_socket
from harness.sandbox.protocol import MAX_LINE
from harness.tools.mcp_streams import mcp_streams

_MOST_CONNECTIONS = 64


@asynccontextmanager
async def serving_tools(
    tools: Sequence[Tool[Any]], endpoint: Endpoint, clocks: AttemptClocks
) -> AsyncIterator[HostSocket]:
    """Serve `tools` over MCP while the block runs, and yield the socket.

    A tool that raises has ended the attempt or must pause it, so it stops the endpoint.
    """
    server = _ToolServer(tools, endpoint, clocks)
    connections = set[asyncio.Task[None]]()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(connections) >= _MOST_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(server.serve(reader, writer))
        connections.add(task)
        task.add_done_callback(connections.discard)
        task.add_done_callback(lambda _: writer.close())

    with host_socket("/opt/erdos-mcp") as socket:
        listening = await asyncio.start_server(accept, sock=socket.listener.dup(), limit=MAX_LINE)
        try:
            yield socket
        finally:
            listening.close()
            for task in connections:
                task.cancel()
            await asyncio.gather(*connections, return_exceptions=True)
            await asyncio.gather(*server.uses, return_exceptions=True)


class _ToolServer:
    def __init__(
        self, tools: Sequence[Tool[Any]], endpoint: Endpoint, clocks: AttemptClocks
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._endpoint = endpoint
        self._clocks = clocks
        self._is_over = False
        self.uses: set[asyncio.Task[ToolOutput]] = set()
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._server: Server[Any] = Server(
            "erdos", version=harness.__version__, on_list_tools=self._list, on_call_tool=self._call
        )

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(Exception):  # What a client sends can end its own connection, and no more.
            async with mcp_streams(reader, writer) as (incoming, outgoing):
                await self._server.run(
                    incoming, outgoing, self._server.create_initialization_options()
                )

    async def _list(self, _context: object, _parameters: object) -> types.ListToolsResult:
        declared = [tool.declaration for tool in self._tools.values()]
        return types.ListToolsResult(
            tools=[
                types.Tool(name=each.name, description=each.description, input_schema=each.schema)
                for each in declared
            ]
        )

    async def _call(
        self, _context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """The SDK would also cancel the awaits that clean up after a tool, so the tool gets a task of its own."""
        use = asyncio.create_task(
            self._use(ToolCall("", call.name, json.dumps(call.arguments or {})))
        )
        self.uses.add(use)
        use.add_done_callback(self.uses.discard)
        try:
            output = await asyncio.shield(use)
        except asyncio.CancelledError:
            use.cancel()
            raise
        return types.CallToolResult(
            content=[types.TextContent(text=output.text)], is_error=output.is_error
        )

    async def _use(self, call: ToolCall) -> ToolOutput:
        tool = self._tools.get(call.name)
        if tool is None:
            return ToolOutput(
                f"There is no such tool. The tools are: {', '.join(self._tools)}.", is_error=True
            )
        arguments = tool.read(call)
        if isinstance(arguments, str):
            return ToolOutput(arguments, is_error=True)
        async with self._turns[tool.name]:
            # Otherwise simultaneous submissions could exceed their limit.
            if self._is_over:
                return ToolOutput("The attempt is over.", is_error=True)
            try:
                with self._clocks.for_the_program():
                    return await tool.run(arguments)
            except Exception as error:
                self._is_over = True
                self._endpoint.stop(error)
                if isinstance(error, Ended):
                    return ToolOutput(
                        f"The attempt has ended as {error.ending.outcome}. {error}".strip()
                    )
                return ToolOutput(
                    "The attempt is being paused, through no fault of yours.", is_error=True
                )
