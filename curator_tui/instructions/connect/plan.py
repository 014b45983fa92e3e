"""The changes that connect an agent to Curator in one repo, or disconnect it."""

import contextlib
import re
import shutil
from collections.abc import Callable, Iterator
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.connect import jsonc
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.store.workspace import Workspace

CONNECTABLE = {name: agent for name, agent in AGENTS.items() if agent.connection}

_SERVER = {"command": "curator", "args": ["mcp"]}
_START, _END = "<!-- curator-connect:start -->", "<!-- curator-connect:end -->"
_GUIDE = f"""\
{_START}
Memory is kept in Curator, through its MCP tools or the `curator` command. A person reviews it.
- Before a task, `recall` it. Do not edit the text between Curator's markers.
- `learn` what will still be true in a year, `decide` a choice with its why, `remember` a fact.
- `note` what you noticed, what blocks you and what is done; record each task's `outcome`.
{_END}
"""


def plan_connection(workspace: Workspace, *agents: Agent, remove: bool = False) -> Plan:
    disk = RepoFiles(workspace.root)
    plan, edits = Plan(workspace.project, disk), _Edits(disk)
    for agent in agents:
        if (connection := agent.connection) is None:
            continue
        edit_servers = _toml_server if connection.servers_file.endswith(".toml") else _json_server
        edits.apply(connection.servers_file, edit_servers, remove)
        for event in ("SessionStart", connection.prompt_event) if connection.hooks_file else ():
            edits.apply(connection.hooks_file or "", _hook(agent, event), remove)
        for name, header in _guide_files(disk, agent, remove).items():
            edits.apply(disk.check(name), _guide(header), remove)
        plan.warnings += [connection.afterwards] * bool(connection.afterwards and not remove)
    if not (remove or shutil.which("curator")):
        plan.warnings.append("`curator` is not on PATH, so the agent cannot start it yet.")
    plan.files = edits.changes()
    return plan


def connected(workspace: Workspace) -> Iterator[str]:
    """The agents that have our server in their settings."""
    for name, agent in CONNECTABLE.items():
        with contextlib.suppress(CuratorError):
            changed = {file.name for file in plan_connection(workspace, agent, remove=True).files}
            if agent.connection and agent.connection.servers_file in changed:
                yield name


Edit = Callable[[str, bool], str]
"""Gives a file's text with our part added or, if told to remove, taken out."""


class _Edits:
    def __init__(self, disk: RepoFiles) -> None:
        self._disk = disk
        self._texts: dict[str, str] = {}

    def apply(self, name: str, edit: Edit, remove: bool) -> None:
        if self._disk.real_name(name) != name:
            raise CuratorError(f"{name} is behind a symbolic link. Add the settings by hand.")
        text = self._texts.get(name, decode(self._disk.read(name) or b"", name)[0])
        try:
            self._texts[name] = edit(text, remove)
        except (CuratorError, ValueError) as error:
            raise CuratorError(f"Cannot change {name}: {error}. Mend it first.") from None

    def changes(self) -> list[FileChange]:
        changes = []
        for name, text in self._texts.items():
            old = self._disk.read(name)
            before, encoding = decode(old or b"", name)
            if text != before:
                is_empty = not text.strip("{} \t\r\n")
                changes.append(FileChange(name, old, None if is_empty else encoding.encode(text)))
        return changes


def _json_server(text: str, remove: bool) -> str:
    path = ("mcpServers", "curator")
    if remove:
        return jsonc.without(text, path) if text.strip() else text
    return jsonc.with_member(text if text.strip() else "{}\n", path, _SERVER)


def _toml_server(text: str, remove: bool) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    servers = document.get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise CuratorError("mcp_servers is not a table")
    if remove == ("curator" not in servers):
        return text
    if remove:
        del servers["curator"]
        kept = tomlkit.dumps(document).rstrip()
        return kept and kept + ("\r\n" if "\r\n" in text else "\n")
    added = _appended(text, tomlkit.dumps({"mcp_servers": {"curator": _SERVER}}))
    tomlkit.parse(added)
    return added


def _hook(agent: Agent, event: str) -> Edit:
    ours = {"hooks": [{"type": "command", "command": f"curator hook --agent {agent.name}"}]}

    def calls_us(hook: Any) -> bool:
        return isinstance(hook, dict) and bool(
            re.search(r"\bcurator hook\b", str(hook.get("command")))
        )

    def hooks_of(group: Any) -> list[Any]:
        return (
            hooks
            if isinstance(group, dict) and isinstance(hooks := group.get("hooks"), list)
            else []
        )

    def is_only_ours(group: Any) -> bool:
        return bool(hooks_of(group)) and all(map(calls_us, hooks_of(group)))

    def edit(text: str, remove: bool) -> str:
        if remove:
            return jsonc.without(text, ("hooks", event), is_only_ours) if text.strip() else text
        text = text if text.strip() else "{}\n"
        return jsonc.with_item(
            text, ("hooks", event), ours, lambda g: any(map(calls_us, hooks_of(g)))
        )

    return edit


def _guide_files(disk: RepoFiles, agent: Agent, remove: bool) -> dict[str, str]:
    """Where the lines for the agent go, each file with the header that it starts with."""
    main = disk.main_file(agent)
    if agent.rules is None:
        return {main: ""}
    # A rule file of its own, where making the main file would hide AGENTS.md or reach others.
    header = "".join(f"{line}\n" for line in agent.rules.header([]))
    own = {
        f"{agent.rules.folder}/curator-memory{agent.rules.suffix}": header and f"---\n{header}---\n"
    }
    is_its_own = bool(agent.import_depth) and disk.path(main).exists()
    if remove:
        return own | ({main: ""} if is_its_own else {})
    has_own = disk.path(next(iter(own))).exists()
    return {main: ""} if is_its_own and not has_own else own


def _guide(header: str) -> Edit:
    def edit(text: str, remove: bool) -> str:
        if remove:
            block = rf"(?s)(\r?\n)?{re.escape(_START)}.*?{re.escape(_END)}(\r?\n)?"
            rest = re.sub(block, "", text)
            return "" if rest.split() == header.split() and rest != text else rest
        return text if _START in text else _appended(text or header, _GUIDE)

    return edit


def _appended(text: str, addition: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = newline * (1 if text.endswith("\n") else 2) if text else ""
    return text + gap + addition.replace("\n", newline)
