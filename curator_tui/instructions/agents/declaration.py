"""`Agent`: all that Curator knows of one coding agent, and the pieces that it is declared from.

The hook imports this on every prompt, so it imports little.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.model.strings import digest

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader

COMMON_FILE = "AGENTS.md"
"""The instruction file that several agents read."""


def listed(setting: object) -> list[object]:
    """The values of a setting that may hold a list, one value or nothing."""
    return setting if isinstance(setting, list) else [setting] if setting else []


# Instruction files


class RuleFiles(NamedTuple):
    """An agent's folder of rule files, each with front matter that says where it applies."""

    folder: str
    suffix: str
    header: Callable[[Sequence[str]], list[str]]
    """The lines of front matter that limit a file to these globs."""

    def name_for(self, globs: Sequence[str]) -> str:
        """The file into which Curator renders the entries for these globs."""
        words = "-".join(re.findall("[a-z0-9]+", " ".join(globs).lower()))[:32].strip("-")
        stem = "-".join(filter(None, ["curator", words, digest(*globs)[:6] if globs else ""]))
        return f"{self.folder}/{stem}{self.suffix}"

    def is_ours(self, name: str) -> bool:
        stem = r"curator(-[a-z0-9-]*[0-9a-f]{6})?"
        return bool(re.fullmatch(f"{re.escape(self.folder)}/{stem}{re.escape(self.suffix)}", name))


class ImportSyntax(NamedTuple):
    """How an agent reads an `@path` import. No two agents agree."""

    pattern: str = r"(?<!\S)@[A-Za-z./~]\S*"
    """Matches from the `@` to the end of the path."""
    path: Callable[[str], str] = lambda written: written.rstrip(".,;:!?)")
    """The path that such a match means, given the match without its `@`."""
    repeats: bool = False
    """Whether a file is sent again when a second file imports it."""
    refusal: Callable[["Loader", Path], str | None] = lambda _loader, _path: None
    """Why a file of the repo may not import this path, or None if it may."""


# Hooks


class HookDialect(NamedTuple):
    """Where an agent's hooks differ from those of Claude Code, whose protocol the others copied."""

    own_events: tuple[str, ...] = ()
    """Events that no other agent sends. They identify it to a hook that was given no `--agent`."""
    transcript_hints: tuple[str, ...] = ()
    """Parts of its transcripts' paths, which identify it likewise."""
    runs_hooks_of: str | None = None
    """Another agent whose hook settings it also obeys, so that `--agent` names the wrong one."""
    names_every_event: bool = True
    wraps_reply: bool = True
    """Whether it expects the reply inside `hookSpecificOutput`."""
    escapes_tags: bool = False
    """Whether it escapes the angle brackets in a reply before the model sees them."""
    compaction_mark: bytes | None = None
    """What appears in its transcript when it compacts a conversation without sending an event."""
    windows_key: str | None = None
    """The setting in which it takes another command for Windows."""


def _posix_hook(call: str) -> str:
    return f"command -v curator >/dev/null || exit 0; {call}"


def _portable_hook(agent: "Agent") -> dict[str, str]:
    """A hook that runs on every system, and says nothing where Curator is not installed.

    On Windows, agents hand the same text to PowerShell, and Codex at times to cmd.exe. So a command
    holds a part for each of two shells. `set`, which is harmless in all, hides the other's part.
    """
    call = f"curator hook --agent {agent.name}"
    powershell = f"if (Get-Command curator -ErrorAction Ignore) {{ {call} }}; exit 0"
    if key := agent.hooks.windows_key:
        # cmd.exe takes all up to the `&` as a value. PowerShell takes the rest as a comment.
        for_windows = f"set x=; {powershell} # & {call} 2>nul & exit 0"
        return {"type": "command", "command": _posix_hook(call), key: for_windows}
    # To PowerShell the quotes hold a string. sh sees an escaped quote, and later a comment.
    return {"type": "command", "command": f"set x \\'; {_posix_hook(call)} # '; {powershell}"}


def earlier_hooks(agent: "Agent") -> list[dict[str, str]]:
    """The hooks that released versions wrote, which `connect` replaces."""
    call = f"curator hook --agent {agent.name}"
    return [{"type": "command", "command": command} for command in (call, _posix_hook(call))]


def hook_groups(agent: "Agent", matchers: Mapping[str, str]) -> dict[str, dict[str, object]]:
    """Our hook's settings for each event, in the form that every agent with hooks reads."""
    hooks = [_portable_hook(agent)]
    return {
        event: {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}
        for event, matcher in matchers.items()
    }


# What `curator connect` adds to an agent's settings

ONLY_WHERE_USED = "CURATOR_ONLY_WHERE_USED"
"""When this is set, the server offers tools only in a repo that has a store or was connected."""

SERVER: Mapping[str, object] = {"command": "curator", "args": ["mcp"]}
LOCAL_SERVER: Mapping[str, object] = {**SERVER, "env": {ONLY_WHERE_USED: "1"}}
"""For the user's own settings, which start the server in every repo."""


class ServerSetting(NamedTuple):
    """Our entry in a JSON or TOML file's table of MCP servers."""

    file: str | Path
    settings: Mapping[str, object]
    table: str = "mcpServers"


class HookSetting(NamedTuple):
    """The events that run our hook, each with a pattern for the tools or triggers that matter."""

    file: str | Path
    matchers: Mapping[str, str]


class ListSetting(NamedTuple):
    """One item of a list in a JSON file, such as a permission."""

    file: str | Path
    path: tuple[str, ...]
    value: object


class OwnFile(NamedTuple):
    """A file that is wholly Curator's."""

    file: str | Path
    text: str


AgentSetting = ServerSetting | HookSetting | ListSetting | OwnFile


class AgentSetup(NamedTuple):
    """The settings that connect an agent to Curator, and the steps that are left to the person."""

    shared: Callable[[], Sequence[AgentSetting]]
    """In the repo, to be committed."""
    local: Callable[[Path], Sequence[AgentSetting]]
    """In the user's own settings, given the repo's root."""
    steps: tuple[str, ...] = ()
    shared_steps: tuple[str, ...] = ()
    """Further steps, which a local connection does not need."""
    has_hooks: bool = True


class Agent(NamedTuple):
    """One coding agent. Whatever sets it apart from the others is a field here."""

    name: str
    title: str
    main_files: tuple[str, ...]
    """Where entries for everyone go: the first that exists, else the first."""
    files: str
    """A regular expression for the ends of the paths of its instruction files."""
    load: Callable[["Loader"], None]
    """Gives the loader its files, in the order in which the agent reads them."""
    load_memory: Callable[["Loader"], None] = lambda _loader: None
    """The same for the notes that it keeps by itself, such as MEMORY.md."""
    as_sent: Callable[[str], str] = str
    """What it makes of a file's text before the model sees it."""
    import_depth: int = 0
    """How many `@path` imports deep it reads. 0 if it follows none."""
    imports: ImportSyntax = ImportSyntax()
    byte_limit: int | None = None
    """How much of a project's instruction files it reads in all, unless its settings say more."""
    reads_nested_common_files: bool = False
    """Whether it reads a sub-folder's AGENTS.md when it works there, wherever it was started."""
    needs_subfolder_link: bool = False
    """Whether it drops the root's `@AGENTS.md` when started in a sub-folder. See `connect/`."""
    has_bash_on_windows: bool = False
    """Whether its "Bash" tool is Bash there too. The others' shell tools run PowerShell."""
    rules: RuleFiles | None = None
    skill_folders: tuple[str, ...] = ()
    """The repo's folders from which it was seen to read `<name>/SKILL.md`."""
    lists_skill_descriptions: bool = True
    """Whether every prompt has each skill's description, and not only its name and path."""
    refused_skills: tuple[str, ...] = ()
    """The faults for which it skips a SKILL.md. See `checks/loading.py`."""
    home_folder: str = ""
    """Its folder of personal settings, relative to the user's home."""
    home_variable: str = ""
    """The environment variable that moves that folder."""
    under_variable: str = ""
    """That folder's name, if the variable names the folder above it."""
    home_file: str = ""
    """The user's own instruction file in that folder."""
    home_rules: str = ""
    """A folder beside that file with more of the user's own instructions."""
    hooks: HookDialect = HookDialect()
    connection: AgentSetup | None = None

    @property
    def needs_common_file(self) -> bool:
        """Whether AGENTS.md is the only file through which Curator can reach it."""
        return COMMON_FILE in self.main_files and self.rules is None

    def home(self) -> Path:
        """Its folder of personal settings on this machine."""
        if not (moved := os.environ.get(self.home_variable)):
            return Path.home() / self.home_folder
        return Path(moved).expanduser().absolute() / self.under_variable

    def personal_files(self) -> list[Path]:
        """The user's own instruction files for it. The first, its main one, may not exist yet."""
        main = [self.home() / self.home_file] if self.home_file else []
        rules = (self.home() / self.home_rules).rglob("*.md") if self.home_rules else ()
        return [*main, *sorted(rules)]
