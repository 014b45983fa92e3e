"""Hints about what `loads` shows: a file that an agent never reads, gets twice, or cuts off.

They depend on which agents the person uses and on their own settings, so they fail no lint.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from curator_tui.checks.findings import HINT, Finding
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent
from curator_tui.instructions.agents.loader import Hidden, LoadedFile, Loads, loads
from curator_tui.instructions.agents.registry import AGENTS, agent_named, kind_of
from curator_tui.instructions.discover import instruction_files
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.model.strings import canonical, fingerprint, plural
from curator_tui.text.markdown.document import MANAGED, OPAQUE, Segment

HintKind = Literal["never read", "cut off", "memory index", "twice", "copy"]
_LONGEST_POINTER = 400


class LoadingHint(NamedTuple):
    """One way in which an agent does not get the instructions as they were written."""

    kind: HintKind
    agent: str
    """Its title."""
    title: str
    detail: str
    files: tuple[str, ...]
    """The first is the one to change."""
    line: int | None = None
    single_source_helps: bool = False

    def finding(self) -> Finding:
        remedy = " `curator bootstrap --single-source` fixes that." * self.single_source_helps
        return Finding(
            HINT,
            None,
            f"{self.title}. {self.detail}{remedy}",
            reference=self.kind,
            file=self.files[0],
            line=self.line,
            is_personal=not all(map(is_in_repo, self.files)),
        )


def is_in_repo(name: str) -> bool:
    """Of a path as `loads` shows it."""
    return not (name.startswith("~/") or Path(name).is_absolute())


def is_pointer(text: str, to: str) -> bool:
    """Whether a file's text does little more than send its reader to another file."""
    return len(text) < _LONGEST_POINTER and PurePosixPath(to).name in text


def agents_in_use(root: Path) -> list[Agent]:
    """Those with a file or a settings folder at the repo's root, or with one on this machine."""
    kinds = filter(None, map(kind_of, instruction_files(root)))
    named = {kind.agent.name for kind in kinds if kind.agent and not kind.folder}
    return [
        agent
        for agent in AGENTS.values()
        if agent.name in named
        or (agent.home_folder and ((root / agent.home_folder).is_dir() or agent.home().is_dir()))
    ]


def loading_hints(root: Path, views: Sequence[Loads] | None = None) -> list[LoadingHint]:
    """The hints for the agents in use. `views` saves working out what each of them loads."""
    if views is None:
        views = [loads(agent, root) for agent in agents_in_use(root)]
    found: list[LoadingHint] = []
    for view in views:
        found += _cut_off(view)
        found += _passed_over(root, view)
        found += _left_without(view, views)
        found += _twice(root, view)
    return list(dict.fromkeys(found))


def _own_files(view: Loads) -> list[LoadedFile]:
    """The repo's files that are in every prompt."""
    return [file for file in view.at_start if is_in_repo(file.path) and file not in view.memory]


def _cut_off(view: Loads) -> Iterator[LoadingHint]:
    for hidden in (hidden for hidden in view.hidden if hidden.cause == "over-limit"):
        is_memory = any(file.path == hidden.path for file in view.memory)
        what = "its memory index" if is_memory else hidden.path
        yield LoadingHint(
            "memory index" if is_memory else "cut off",
            view.agent.title,
            f"{view.agent.title} stops reading {what} at line {hidden.from_line}",
            hidden.detail,
            (hidden.path,),
            hidden.from_line,
        )


def _passed_over(root: Path, view: Loads) -> Iterator[LoadingHint]:
    """Not the files that the person excluded, nor those that are meant for another agent."""
    agent = view.agent
    for hidden in view.hidden:
        title, name = f"{agent.title} never reads {hidden.path}", PurePosixPath(hidden.path).name
        is_misnamed = agent.rules and not name.lower().endswith((agent.rules.suffix, "readme.md"))
        if hidden.path == COMMON_FILE and hidden.cause in ("replaced", "not-read"):
            yield from _common_file_unread(root, view, hidden)
        elif hidden.cause == "not-imported":
            importer = next((f for f in view.files if name in f.text), view.files[0])
            is_turned_round = importer.path == COMMON_FILE and kind_of(hidden.path) is not None
            helps = is_turned_round and is_pointer(importer.text, name)
            title = f"{agent.title} does not load {hidden.path}"
            yield LoadingHint(
                "never read", agent.title, title, hidden.detail, (importer.path,), None, helps
            )
        elif (
            hidden.cause == "unreadable"
            or (hidden.cause == "not-read" and is_misnamed)
            or (hidden.cause == "replaced" and not kind_of(hidden.path))
        ):
            yield LoadingHint("never read", agent.title, title, hidden.detail, (hidden.path,))


def _common_file_unread(root: Path, view: Loads, hidden: Hidden) -> Iterator[LoadingHint]:
    agent, own = view.agent, _own_files(view)
    # An agent that Curator does not know is taken to read AGENTS.md alone.
    common = loads(agent_named("any"), root, host=False)
    if not common.files or any(is_pointer(common.files[0].text, file.path) for file in own):
        return
    known = {fingerprint(text) for _, text in view.paragraphs()}
    missed = sum(fingerprint(text) not in known for _, text in common.paragraphs())
    title = f"{agent.title} never reads {COMMON_FILE}"
    lost = f"It goes without {plural(missed, 'passage')} that other agents get."
    main = next((file for file in own if file.path in agent.main_files), None)
    if not agent.import_depth:
        yield LoadingHint("never read", agent.title, title, hidden.detail, (COMMON_FILE,))
    elif main and not missed and any(common.paragraphs()):
        title = f"{main.path} holds a copy of {COMMON_FILE}"
        detail = f"{agent.title} reads only the copy, so every change has to be made twice."
        yield LoadingHint("copy", agent.title, title, detail, (main.path, COMMON_FILE), None, True)
    elif missed:
        cause = hidden.detail
        if main and COMMON_FILE in main.text:
            title = f"{agent.title} does not load {COMMON_FILE}"
            cause = f"{main.path} mentions it, but does not import it."
        elif main:
            cause = f"It loads {main.path}, which does not import {COMMON_FILE}."
        files = (main.path, COMMON_FILE) if main else (COMMON_FILE,)
        yield LoadingHint("never read", agent.title, title, f"{cause} {lost}", files, None, True)


def _left_without(view: Loads, views: Sequence[Loads]) -> Iterator[LoadingHint]:
    """An agent that gets nothing from a repo which has instructions for another."""
    if _own_files(view) or any(hidden.path == COMMON_FILE for hidden in view.hidden):
        return
    mains = (f.path for v in views for f in _own_files(v) if f.path in v.agent.main_files)
    if name := next(mains, None):
        title = f"{view.agent.title} never reads {name}"
        detail = "It starts with no instructions from this repo."
        yield LoadingHint("never read", view.agent.title, title, detail, (name,), None, True)


def _twice(root: Path, view: Loads) -> Iterator[LoadingHint]:
    by_files: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for repeat in view._replace(files=view.at_start).repeats():
        # A line that leads into a list has to stand over each list.
        if not repeat.text.rstrip("*_").endswith(":"):
            common_last = sorted(set(repeat.files), key=lambda name: (name == COMMON_FILE, name))
            by_files[tuple(common_last)].append(repeat.text)
    # Copilot reads AGENTS.md, and again through Claude Code's import of it. Nothing prevents that.
    by_files.pop((COMMON_FILE,), None)
    for files, texts in by_files.items():
        detail = f"The same words are in {' and '.join(files)}."
        if len(files) == 1:
            detail = f"{files[0]} is imported more than once."
        helps = COMMON_FILE in files and _can_drop(root, files[0], texts)
        line = None if helps or len(files) == 1 else _foreign_block_with(root, files[0], texts)
        if line:
            detail += f" {left_in_block(files[0], line)}"
        title = f"{view.agent.title} gets {plural(len(texts), 'passage')} twice"
        yield LoadingHint("twice", view.agent.title, title, detail, files, line, helps)


def left_in_block(name: str, line: int | None = None) -> str:
    """What to do about repeated text that Curator will not take out."""
    start = f" from line {line}" if line else ""
    return (
        f"{name} has them in another tool's block{start}, which Curator leaves alone."
        " Delete that block by hand, or have the tool remove it."
    )


def _segments(root: Path, name: str) -> Sequence[Segment]:
    """Those of an agent's own file in the repo. Any other file has none."""
    if not (is_in_repo(name) and kind_of(name)):
        return []
    try:
        return RepoFiles(root).document(name).segments
    except CuratorError:
        return []


def _has_any(lines: Iterable[str], texts: Sequence[str]) -> bool:
    words = canonical(" ".join(lines))
    return any(text.rstrip("…") in words for text in texts)


def _foreign_block_with(root: Path, name: str, texts: Sequence[str]) -> int | None:
    """The first line of another tool's block that has one of these texts."""
    number = 1
    for kind, lines in _segments(root, name):
        if kind == OPAQUE and _has_any(lines, texts):
            return number
        number += len(lines) + 2 * (kind == MANAGED)
    return None


def _can_drop(root: Path, name: str, texts: Sequence[str]) -> bool:
    """Whether a file is an agent's own, and has one of these outside other tools' blocks."""
    ours = (line for kind, lines in _segments(root, name) if kind != OPAQUE for line in lines)
    return _has_any(ours, texts)
