"""Adding Curator to the text of an agent's settings and instructions, and taking it out again."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.agents.declaration import (
    COMMON_FILE,
    Agent,
    AgentSetting,
    HookSetting,
    ListSetting,
    OwnFile,
    ServerSetting,
    earlier_hooks,
    hook_groups,
)
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.connect import jsonc
from curator_tui.instructions.file_access import FileAccess, OffLimitsError, RepoFiles
from curator_tui.instructions.plan import FileChange
from curator_tui.text.markdown import front_matter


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
    def is_outdated(group: object) -> bool:
        earlier = [[hook] for hook in earlier_hooks(agent)]
        return isinstance(group, dict) and group.get("hooks") in earlier

    for event, group in hook_groups(agent, hooks.matchers).items():
        path = ("hooks", event)
        text = jsonc.without(text, path, is_outdated)
        text = jsonc.with_item(text, path, group, lambda held: any(map(_calls_us, _commands(held))))
    return text


def _commands(group: object) -> list[str]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    listed = hooks if isinstance(hooks, list) else []
    return [str(hook.get("command")) if isinstance(hook, dict) else "" for hook in listed]


def _calls_us(command: str) -> bool:
    return bool(re.search(r"\bcurator hook\b", command))


def _is_only_ours(group: object) -> bool:
    return bool(_commands(group)) and all(map(_calls_us, _commands(group)))


# The guide: the few lines that tell an agent how to record memory

_START, _END = "<!-- curator-connect:start -->", "<!-- curator-connect:end -->"
_LINES = """\
If the `curator` tools or command are there, keep memory in Curator. A person reviews it.
- Before a task, `recall` it. Do not edit the text between Curator's markers.
- `learn` what will still be true in a year, `decide` a choice with its why, `remember` a fact.
- `note` what you noticed, what blocks you and what is done; record each task's `outcome`.
- If these instructions seem out of date, `lint` and `audit` them, and send your corrections.
"""
_ONLY_IMPORT = f"{_START}\n@{COMMON_FILE}\n{_END}\n"
_BLOCK = rf"{re.escape(_START)}(?s:.*?){re.escape(_END)}(\r?\n)?"


def add_guide(texts: EditedFiles, disk: RepoFiles, agent: Agent) -> list[str]:
    """Put the guide where the agent reads it. Returns a warning if no place will do."""
    name, header = _place(disk, agent)
    rest = _without_block(texts.get(name))
    # A main file that held only our lines would keep AGENTS.md from the agent.
    imports_common = agent.import_depth and not (header or rest.strip() or agent.rules)
    if imports_common and disk.read(COMMON_FILE) and name != disk.real_name(COMMON_FILE):
        texts.set(name, _ONLY_IMPORT)
        if not _guides_read(texts, disk, agent):
            texts.set(name, f"{_START}\n@{COMMON_FILE}\n\n{_LINES}{_END}\n")
        if texts.get(name).split() == texts.before(name).split():
            texts.set(name, texts.before(name))
    # Try the end of the file, then its top: Codex does not read a long file to the end.
    block = f"{_START}\n{_LINES}{_END}\n"
    for text in (appended(rest or header, block), _prepended(rest or header, block)):
        if _guides_read(texts, disk, agent):
            return []
        texts.set(name, text)
    if _guides_read(texts, disk, agent):
        return []
    texts.set(name, texts.before(name) if _START in texts.before(name) else appended(rest, block))
    return [f"{agent.title} does not read {name}. `curator loads {agent.name}` says why."]


def remove_guides(texts: EditedFiles, disk: RepoFiles, staying: Sequence[Agent]) -> None:
    """Take the lines out of every file, except where an agent that stays connected needs them."""
    readers = [agent for agent in staying if _guides_read(texts, disk, agent)]
    for name, header in _holders(texts, disk):
        if not any(_place(disk, agent)[0] == name for agent in readers):
            _remove_unless_needed(texts, disk, name, header, readers)


def remove_repeated_guides(texts: EditedFiles, disk: RepoFiles, agents: Sequence[Agent]) -> None:
    """Take the lines out of a file whose readers now get them from another file as well."""
    readers = [agent for agent in agents if _guides_read(texts, disk, agent)]
    for name, header in _holders(texts, disk):
        read = (_guides_read(texts, disk, agent) for agent in readers)
        if any(name in names and len(names) > 1 for names in read):
            _remove_unless_needed(texts, disk, name, header, readers)


def _holders(texts: EditedFiles, disk: RepoFiles) -> Iterator[tuple[str, str]]:
    """The files that have the guide, each with the front matter that we gave it."""
    headers = {_rule_file(agent): _header(agent) for agent in AGENTS.values() if agent.rules}
    mains = {name: "" for agent in AGENTS.values() for name in agent.main_files}
    for written, header in (headers | mains).items():
        with contextlib.suppress(OffLimitsError):
            if _START in texts.get(name := disk.check(written)):
                yield name, header


def _remove_unless_needed(
    texts: EditedFiles, disk: RepoFiles, name: str, header: str, readers: Sequence[Agent]
) -> None:
    text = texts.get(name)
    rest = _without_block(text)
    attempts = ["" if rest.split() == header.split() else rest]
    if f"{_START}\n@{COMMON_FILE}\n" in text:
        attempts.append(re.sub(_BLOCK, _ONLY_IMPORT, text))
    for attempt in (*attempts, text):
        texts.set(name, attempt)
        if all(_guides_read(texts, disk, agent) for agent in readers):
            return


def _place(disk: RepoFiles, agent: Agent) -> tuple[str, str]:
    """The file for an agent's guide, and the front matter that a new one starts with."""
    main = disk.main_file(agent)
    # Prefer a rule file: a new CLAUDE.md would hide AGENTS.md, and other agents read AGENTS.md.
    is_its_own = COMMON_FILE not in agent.main_files and disk.path(main).exists()
    if agent.rules and (disk.path(_rule_file(agent)).exists() or not is_its_own):
        return disk.check(_rule_file(agent)), _header(agent)
    return disk.check(main), ""


def _rule_file(agent: Agent) -> str:
    return f"{agent.rules.folder}/curator-memory{agent.rules.suffix}" if agent.rules else ""


def _header(agent: Agent) -> str:
    lines = agent.rules.header([]) if agent.rules else []
    return "\n".join(["---", *lines, "---", ""]) if lines else ""


def _guides_read(texts: EditedFiles, disk: RepoFiles, agent: Agent) -> list[str]:
    """The files from which an agent gets the guide."""
    planned = {disk.path(change.name): change.new for change in texts.changes()}
    report = loads(agent, disk.root, planned=planned, host=False)
    cut = {hidden.path: hidden.from_line for hidden in report.hidden if hidden.from_line}
    names = []
    for file in report.at_start:
        text = texts.get(name := disk.real_name(file.path))
        found = re.search(_BLOCK, text)
        if found and found[0].split() != _ONLY_IMPORT.split():
            last_line = text.count("\n", 0, text.index(_END, found.start())) + 1
            if last_line < cut.get(file.path, last_line + 1):
                names.append(name)
    return names


def _prepended(text: str, block: str) -> str:
    lines, newline = text.splitlines(keepends=True), newline_of(text)
    at = front_matter.length(lines)
    return "".join([*lines[:at], block.replace("\n", newline), newline, *lines[at:]])


def _without_block(text: str) -> str:
    """The text without the guide, and without the blank line that was added beside it."""
    return re.sub(rf"\A{_BLOCK}(\r?\n)?|(\r?\n)?{_BLOCK}", _kept_line_end, text)


def _kept_line_end(match: re.Match[str]) -> str:
    before, after = match.string[: match.start()], match.string[match.end() :]
    return newline_of(match.string) if before and after and not before.endswith("\n") else ""
