"""The few lines that tell an agent how to record memory, and the file in which they go."""

import re
from collections.abc import Sequence

from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.connect.edits import EditedFiles, appended, newline_of
from curator_tui.instructions.file_access import OffLimitsError, RepoFiles
from curator_tui.text.markdown import front_matter

_START, _END = "<!-- curator-connect:start -->", "<!-- curator-connect:end -->"
_LINES = """\
If the `curator` tools or command are there, keep memory in Curator. A person reviews it.
- Before a task, `recall` it. Do not edit the text between Curator's markers.
- `learn` what will still be true in a year, `decide` a choice with its why, `remember` a fact.
- `note` what you noticed, what blocks you and what is done; record each task's `outcome`.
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
        if not _reads_guide(texts, disk, agent):
            texts.set(name, f"{_START}\n@{COMMON_FILE}\n\n{_LINES}{_END}\n")
        if texts.get(name).split() == texts.before(name).split():
            texts.set(name, texts.before(name))
    # Try the end of the file, then its top: Codex does not read a long file to the end.
    block = f"{_START}\n{_LINES}{_END}\n"
    for text in (appended(rest or header, block), _prepended(rest or header, block)):
        if _reads_guide(texts, disk, agent):
            return []
        texts.set(name, text)
    if _reads_guide(texts, disk, agent):
        return []
    texts.set(name, texts.before(name) if _START in texts.before(name) else appended(rest, block))
    return [f"{agent.title} does not read {name}. `curator loads {agent.name}` says why."]


def remove_guides(texts: EditedFiles, disk: RepoFiles, staying: Sequence[Agent]) -> None:
    """Take the lines out of every file, except where an agent that stays connected needs them."""
    readers = [agent for agent in staying if _reads_guide(texts, disk, agent)]
    headers = {_rule_file(agent): _header(agent) for agent in AGENTS.values() if agent.rules}
    mains = {name: "" for agent in AGENTS.values() for name in agent.main_files}
    for written, header in (headers | mains).items():
        try:
            name = disk.check(written)
        except OffLimitsError:
            continue
        text = texts.get(name)
        is_in_use = any(_place(disk, agent)[0] == name for agent in readers)
        if _START in text and not is_in_use:
            rest = _without_block(text)
            texts.set(name, "" if rest.split() == header.split() else rest)
            if not all(_reads_guide(texts, disk, agent) for agent in readers):
                texts.set(name, text)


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


def _reads_guide(texts: EditedFiles, disk: RepoFiles, agent: Agent) -> bool:
    planned = {disk.path(change.name): change.new for change in texts.changes()}
    report = loads(agent, disk.root, planned=planned, host=False)
    cut = {hidden.path: hidden.from_line for hidden in report.hidden if hidden.from_line}
    for file in report.at_start:
        text = texts.get(disk.real_name(file.path))
        found = re.search(_BLOCK, text)
        if found and found[0].split() != _ONLY_IMPORT.split():
            last_line = text.count("\n", 0, text.index(_END, found.start())) + 1
            if last_line < cut.get(file.path, last_line + 1):
                return True
    return False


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
