"""The MCP server, over standard input and output."""

import contextlib
import os
import sys
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.setup import ONLY_WHERE_USED
from curator_tui.instructions.connect.local import is_connected_locally
from curator_tui.model.json_text import to_json
from curator_tui.serve.arguments import as_meant
from curator_tui.serve.protocol import Client, Connection, Json
from curator_tui.serve.tools import TOOLS
from curator_tui.store.places import STORE_FOLDER, global_store, private_store, root_of
from curator_tui.store.workspace import Workspace

INSTRUCTIONS = (
    "Shared memory that a person reviews. Recall before a task. If a write returns a similar"
    " entry, pass its id as supersedes next time rather than repeat it."
)


def serve(start: Path) -> None:
    writing = sys.stdout.buffer
    # Anything else on standard output would break the stream.
    with contextlib.redirect_stdout(sys.stderr):
        Connection(_Tools(start), sys.stdin.buffer, writing).run()


class _Tools:
    def __init__(self, start: Path) -> None:
        self._start = start
        root = Path(root_of(str(start.resolve()), global_store()))
        has_store = (root / STORE_FOLDER).is_dir() or os.path.isdir(private_store(str(root)) or "")
        self.needs_roots = _is_no_project(root) or not (has_store or git.common_folder(root))
        # A connection in the user's own settings starts the server in every repo.
        self._is_off = bool(os.environ.get(ONLY_WHERE_USED)) and not (
            has_store or is_connected_locally(root)
        )
        self.instructions = "" if self._is_off else INSTRUCTIONS

    def describe(self) -> list[Json]:
        return [
            {"name": name, "description": tool.description, "inputSchema": tool.schema()}
            | ({"annotations": {"readOnlyHint": True}} if tool.reads_only else {})
            for name, tool in TOOLS.items()
            if not self._is_off
        ]

    def call(self, name: str, arguments: object, client: Client) -> Json:
        try:
            result = self._run(name, arguments, client)
        except (CuratorError, OSError) as error:
            return {"content": [{"type": "text", "text": explain(error)}], "isError": True}
        text = result if isinstance(result, str) else to_json(result)
        reply: Json = {"content": [{"type": "text", "text": text}], "isError": False}
        if isinstance(result, list):
            # Some versions of Gemini fill this in from the text, and then refuse it as no object.
            reply["structuredContent"] = {"result": result}
        return reply

    def _run(self, name: str, arguments: object, client: Client) -> object:
        if self._is_off:
            raise CuratorError("Curator is not used in this repo. `curator connect` turns it on.")
        if name not in TOOLS:
            raise CuratorError(f"There is no tool '{name}'. Verdicts are given by a person.")
        tool = TOOLS[name]
        start = next(filter(None, map(_folder, client.roots)), self._start)
        workspace = Workspace(start)
        workspace.agent = client.name or workspace.agent or "mcp"
        try:
            if _is_no_project(workspace.root) and not (tool.reads_only or workspace.project.exists):
                raise CuratorError(
                    f"The server was started in {workspace.root}, which is not a project, so"
                    " nothing was written. Start it as `curator -C PROJECT mcp`."
                )
            return tool.run(workspace, as_meant(arguments, tool.schema()))
        finally:
            workspace.close()


def _is_no_project(root: Path) -> bool:
    return root in (Path.home().resolve(), root.parent)


def _folder(uri: str) -> Path | None:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    parts = urlsplit(uri)
    path = Path(url2pathname(parts.path))
    return path if parts.scheme == "file" and os.path.isdir(path) else None
