"""The MCP server: it finds the repo, tidies a call's arguments, and runs the tool."""

import contextlib
import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

from curator_tui import git
from curator_tui.api import Curator
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.declaration import ONLY_WHERE_USED
from curator_tui.instructions.agents.registry import is_connected_locally
from curator_tui.model.strings import from_json, to_json
from curator_tui.serve.limit import bounded
from curator_tui.serve.protocol import Client, ClientConnection, Json
from curator_tui.serve.tools import TOOLS
from curator_tui.store.places import STORE_FOLDER, global_store, private_store, root_of
from curator_tui.store.workspace import Workspace
from curator_tui.text.prose import without_code

INSTRUCTIONS = (
    "Shared memory that a person reviews. Recall before a task. If a write returns a similar"
    " entry, pass its id as supersedes next time rather than repeat it."
)
_ADDED_BY_AGENTS = ("wait_for_previous",)
"""Gemini puts this in every tool's schema for its own use, and then passes it on."""
_ZERO_MEANS_UNSET = ("top_k", "limit", "budget")
_CALL_TAGS = ("parameter", "invoke", "function_calls", "function", "tool_call", "arg_value")


def serve(start: Path) -> None:
    writing = sys.stdout.buffer
    # Anything else on standard output would break the stream.
    with contextlib.redirect_stdout(sys.stderr):
        ClientConnection(_RepoTools(start), sys.stdin.buffer, writing).run()


class _RepoTools:
    """The tools for one repo. Each call opens it afresh, so an idle server holds nothing open."""

    def __init__(self, start: Path) -> None:
        self._start = start
        root = Path(root_of(str(start.resolve()), global_store()))
        has_store = (root / STORE_FOLDER).is_dir() or os.path.isdir(private_store(str(root)) or "")
        self.needs_roots = _is_home_or_top(root) or not (has_store or git.common_folder(root))
        # A connection in the user's own settings starts the server in every repo.
        self._is_off = bool(os.environ.get(ONLY_WHERE_USED)) and not (
            has_store or is_connected_locally(root)
        )
        self.instructions = "" if self._is_off else INSTRUCTIONS

    def describe(self) -> list[Json]:
        return [
            {"name": name, "description": tool.description, "inputSchema": tool.schema()}
            | {"annotations": tool.annotations()}
            for name, tool in TOOLS.items()
            if not self._is_off
        ]

    def why_unknown(self, name: str) -> str | None:
        if self._is_off:
            return "Curator is not used in this repo. `curator connect` turns it on."
        is_known = name in TOOLS
        return None if is_known else f"There is no tool '{name}'. Verdicts are given by a person."

    def call(self, name: str, arguments: object, client: Client) -> Json:
        try:
            result = self._run(name, arguments, client)
        except (CuratorError, OSError) as error:
            return {"content": [{"type": "text", "text": explain(error)}], "isError": True}
        result, left_out = bounded(result)
        texts = [result if isinstance(result, str) else to_json(result), *filter(None, [left_out])]
        reply: Json = {"content": [{"type": "text", "text": t} for t in texts], "isError": False}
        if isinstance(result, list):
            # Some versions of Gemini fill this in from the text, and then refuse it as no object.
            reply["structuredContent"] = {"result": result}
        return reply

    def _run(self, name: str, arguments: object, client: Client) -> object:
        tool = TOOLS[name]
        start = next(filter(None, map(_folder, client.roots)), self._start)
        workspace = Workspace(start)
        workspace.agent = client.name or workspace.agent or "mcp"
        try:
            if _is_home_or_top(workspace.root) and not (
                tool.reads_only or workspace.project.exists
            ):
                raise CuratorError(
                    f"The server was started in {workspace.root}, which is not a project, so"
                    " nothing was written. Start it as `curator -C PROJECT mcp`."
                )
            return tool.run(Curator(workspace), _as_meant(arguments, tool.schema()))
        finally:
            workspace.close()


def _is_home_or_top(root: Path) -> bool:
    return root in (Path.home().resolve(), root.parent)


def _folder(uri: str) -> Path | None:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    parts = urlsplit(uri)
    # VS Code escapes the colon of a drive, which `url2pathname` then does not see.
    path = Path(url2pathname(re.sub(r"(?i)^(/[a-z])%3A", r"\1:", parts.path)))
    return path if parts.scheme == "file" and os.path.isdir(path) else None


def _as_meant(arguments: object, schema: Json) -> Json:
    """The arguments without models' usual slips: blanks for what is unset, and lists as text."""
    given = _unquoted(arguments) or {}
    if not isinstance(given, dict):
        raise CuratorError("The arguments must be a JSON object.")
    properties, meant = schema["properties"], {}
    for name, value in given.items():
        if name in _ADDED_BY_AGENTS or (name not in schema["required"] and _is_unset(name, value)):
            continue
        if name == "findings" and isinstance(parsed := _unquoted(value), list):
            value = parsed  # They quote files, which may hold any tag.
        if isinstance(value, str) and (tag := _leaked_tag(name, value, properties)):
            raise CuratorError(
                f"The argument '{name}' holds {tag}, which is markup of the tool call. Nothing was"
                " written. Send each argument by itself."
                " If the tag is meant, put it in backticks."
            )
        if properties.get(name, {}).get("type") == "array":
            value = parsed if isinstance(parsed := _unquoted(value), list) else [parsed]
        meant[name] = value
    return meant


def _is_unset(name: str, value: object) -> bool:
    text = str(value).strip().lower()
    if name in _ZERO_MEANS_UNSET and text in ("0", "0.0", "-1"):
        return True
    return value is None or not text or (name == "supersedes" and text in ("null", "none", "[]"))


def _unquoted(value: object) -> object:
    """A list or an object that was sent as text. Anything else, such as `[ab].py`, is left."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for text in (value, value.replace("'", '"')):
            with contextlib.suppress(CuratorError):
                return from_json(text)
    return value


def _leaked_tag(name: str, text: str, names: Collection[str]) -> str | None:
    """Markup of the tool call that ended up inside an argument, such as a stray closing tag."""
    if "<" not in text:
        return None
    prose = re.sub("`[^`]*`", "", without_code(text))
    opened = set()
    for tag in re.finditer(r"<(/?)(?:\w+:)?(\w+)(?:(?: name)?=[\"']?(\w+)[\"']?)?(>?)", prose):
        closes, word, argument, end = tag.groups()
        if word == "parameter" and argument in names:
            return tag[0]
        if closes and end and word in (*_CALL_TAGS, name) and word not in opened:
            return tag[0]
        opened.add(word)
    return None
