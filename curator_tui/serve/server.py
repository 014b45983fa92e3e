"""The MCP server, over standard input and output."""

import asyncio
import os
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from curator_tui import __version__
from curator_tui.errors import CuratorError, explain
from curator_tui.model.json_text import to_json
from curator_tui.model.strings import one_line, printable
from curator_tui.serve.tools import TOOLS
from curator_tui.store.workspace import Workspace

INSTRUCTIONS = (
    "Shared memory that a person reviews. Recall before a task. If a write returns a similar"
    " entry, pass its id as supersedes next time rather than repeat it."
)


def serve(start: Path) -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        hint = types.ToolAnnotations(read_only_hint=True)
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=tool.description,
                    input_schema=tool.schema(),
                    annotations=hint if tool.reads_only else None,
                )
                for name, tool in TOOLS.items()
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        name = client.client_info.name if client else None
        actor = None if os.environ.get("CURATOR_ACTOR") else name and printable(one_line(name))
        try:
            text, failed = await asyncio.to_thread(_call, start, actor, call), False
        except (CuratorError, OSError) as error:
            text, failed = explain(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    server = Server(
        "curator",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def _call(start: Path, actor: str | None, call: types.CallToolRequestParams) -> str:
    if call.name not in TOOLS:
        raise CuratorError(f"There is no tool '{call.name}'. Verdicts are given by a person.")
    workspace = Workspace(start, actor=actor)
    try:
        result = TOOLS[call.name].run(workspace, call.arguments or {})
    finally:
        workspace.close()
    return result if isinstance(result, str) else to_json(result)
