"""Adding our parts to the text of a settings file, and taking them out again."""

import re
from collections.abc import Mapping
from functools import partial

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.setup import (
    Hooks,
    Item,
    OwnFile,
    Part,
    Server,
    hook_groups,
    plain_hook,
)
from curator_tui.instructions.connect import jsonc


def with_part(text: str, part: Part, agent_name: str) -> str:
    """What the person has set is kept. What an older Curator left out is added."""
    if isinstance(part, OwnFile):
        return text if text.split() == part.text.split() else part.text
    if isinstance(part, Server) and str(part.file).endswith(".toml"):
        return _with_toml_server(text, part)
    text = text if text.strip() else "{}\n"
    if isinstance(part, Item):
        return jsonc.with_item(text, part.path, part.value, lambda item: item == part.value)
    if isinstance(part, Hooks):
        return _with_hooks(text, part, agent_name)
    text = jsonc.with_member(text, (part.table, "curator"), part.settings)
    for key, value in _additions(part).items():
        text = jsonc.with_member(text, (part.table, "curator", key), value)
    return text


def without_part(text: str, part: Part) -> str:
    if not text.strip():
        return text
    if isinstance(part, OwnFile):
        return ""
    if isinstance(part, Item):
        return jsonc.without(text, part.path, lambda item: item == part.value)
    if isinstance(part, Hooks):
        for event in part.matchers:
            text = jsonc.without(text, ("hooks", event), _is_only_ours)
        return text
    if str(part.file).endswith(".toml"):
        return _without_toml_server(text, part)
    return jsonc.without(text, (part.table, "curator"))


def appended(text: str, addition: str) -> str:
    newline = newline_of(text)
    gap = newline * (1 if text.endswith("\n") else 2) if text else ""
    return text + gap + addition.replace("\n", newline)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _additions(server: Server) -> Mapping[str, object]:
    """How the server is started is the person's business, once there is an entry for it."""
    return {key: value for key, value in server.settings.items() if key not in ("command", "args")}


def _with_toml_server(text: str, server: Server) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    servers = document.get(server.table, {})
    if not isinstance(servers, dict) or not isinstance(servers.get("curator", {}), dict):
        raise CuratorError(f"{server.table}.curator is not a table")
    if "curator" in servers:
        for key, value in _additions(server).items():
            servers["curator"].setdefault(key, value)
        changed = tomlkit.dumps(document)
        return text if changed == text else re.sub(r"\r?\n", newline_of(text), changed)
    added = appended(text, tomlkit.dumps({server.table: {"curator": server.settings}}))
    tomlkit.parse(added)
    return added


def _without_toml_server(text: str, server: Server) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    servers = document.get(server.table, {})
    if not isinstance(servers, dict) or "curator" not in servers:
        return text
    del servers["curator"]
    kept = tomlkit.dumps(document).rstrip()
    return kept and kept + newline_of(text)


def _with_hooks(text: str, hooks: Hooks, agent_name: str) -> str:
    for event, group in hook_groups(agent_name, hooks.matchers).items():
        path = ("hooks", event)
        # The first release wrote a command that fails where Curator is not installed.
        if _commands(group) != [plain_hook(agent_name)]:
            text = jsonc.without(text, path, partial(_runs_only, plain_hook(agent_name)))
        text = jsonc.with_item(text, path, group, lambda held: any(map(_calls_us, _commands(held))))
    return text


def _commands(group: object) -> list[str]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    listed = hooks if isinstance(hooks, list) else []
    return [str(hook.get("command")) if isinstance(hook, dict) else "" for hook in listed]


def _calls_us(command: str) -> bool:
    return bool(re.search(r"\bcurator hook\b", command))


def _runs_only(command: str, group: object) -> bool:
    return _commands(group) == [command]


def _is_only_ours(group: object) -> bool:
    return bool(_commands(group)) and all(map(_calls_us, _commands(group)))
