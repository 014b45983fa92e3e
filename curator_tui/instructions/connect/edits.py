"""Adding Curator to the text of an agent's settings file, and taking it out again."""

import re
from collections.abc import Mapping
from functools import partial

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import (
    Agent,
    AgentSetting,
    HookSetting,
    ListSetting,
    OwnFile,
    ServerSetting,
    hook_groups,
    plain_hook,
)
from curator_tui.instructions.connect import jsonc
from curator_tui.instructions.file_access import FileAccess
from curator_tui.instructions.plan import FileChange


class EditedFiles:
    """The texts of some files as they would be after our edits. Nothing is written."""

    def __init__(self, disk: FileAccess) -> None:
        self._disk = disk
        self._texts: dict[str, str] = {}

    def before(self, name: str) -> str:
        return decode(self._disk.read(name) or b"", name)[0]

    def get(self, name: str) -> str:
        return self._texts[name] if name in self._texts else self.before(name)

    def set(self, name: str, text: str) -> None:
        self._texts[name] = text

    def changes(self) -> list[FileChange]:
        """What to write. A file that is left with nothing in it is deleted."""
        changes = []
        for name, text in self._texts.items():
            old = self._disk.read(name)
            before, encoding = decode(old or b"", name)
            if text != before:
                is_empty = not text.strip("{} \t\r\n")
                changes.append(FileChange(name, old, None if is_empty else encoding.encode(text)))
        return changes


def with_setting(text: str, setting: AgentSetting, agent: Agent) -> str:
    """The text with our setting in it. Values that the person has changed are kept."""
    if isinstance(setting, OwnFile):
        return text if text.split() == setting.text.split() else setting.text
    if isinstance(setting, ServerSetting) and str(setting.file).endswith(".toml"):
        return _with_toml_server(text, setting)
    text = text if text.strip() else "{}\n"
    if isinstance(setting, ListSetting):
        return jsonc.with_item(
            text, setting.path, setting.value, lambda item: item == setting.value
        )
    if isinstance(setting, HookSetting):
        return _with_hooks(text, setting, agent)
    text = jsonc.with_member(text, (setting.table, "curator"), setting.settings)
    for key, value in _additions(setting).items():
        text = jsonc.with_member(text, (setting.table, "curator", key), value)
    return text


def without_setting(text: str, setting: AgentSetting) -> str:
    if not text.strip():
        return text
    if isinstance(setting, OwnFile):
        return ""
    if isinstance(setting, ListSetting):
        return jsonc.without(text, setting.path, lambda item: item == setting.value)
    if isinstance(setting, HookSetting):
        for event in setting.matchers:
            text = jsonc.without(text, ("hooks", event), _is_only_ours)
        return text
    if str(setting.file).endswith(".toml"):
        return _without_toml_server(text, setting)
    return jsonc.without(text, (setting.table, "curator"))


def appended(text: str, addition: str) -> str:
    newline = newline_of(text)
    gap = newline * (1 if text.endswith("\n") else 2) if text else ""
    return text + gap + addition.replace("\n", newline)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _additions(server: ServerSetting) -> Mapping[str, object]:
    """What to add to an existing entry. Its command is left as the person has it."""
    return {key: value for key, value in server.settings.items() if key not in ("command", "args")}


def _with_toml_server(text: str, server: ServerSetting) -> str:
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


def _without_toml_server(text: str, server: ServerSetting) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    servers = document.get(server.table, {})
    if not isinstance(servers, dict) or "curator" not in servers:
        return text
    del servers["curator"]
    kept = tomlkit.dumps(document).rstrip()
    return kept and kept + newline_of(text)


def _with_hooks(text: str, hooks: HookSetting, agent: Agent) -> str:
    for event, group in hook_groups(agent, hooks.matchers).items():
        path = ("hooks", event)
        # The first release wrote a command that fails where Curator is not installed.
        if _commands(group) != [plain_hook(agent.name)]:
            text = jsonc.without(text, path, partial(_runs_only, plain_hook(agent.name)))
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
