"""Running every check, and giving each finding its file and line."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cache

from curator_tui import git
from curator_tui.checks.cache import CheckCache, cache_key
from curator_tui.checks.entry_checks import ENTRY_CHECKS, CheckContext, idle_pin
from curator_tui.checks.findings import HINT, Finding, Passage, passage_of
from curator_tui.checks.loading import over_budget, unloaded_files
from curator_tui.checks.pairs import PairFinder
from curator_tui.checks.references.finder import ReferenceFinder
from curator_tui.checks.references.gitlog import GitRefusedError
from curator_tui.checks.selection import documents, hand_written, is_quick_to_render, stored_entries
from curator_tui.errors import CuratorError
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.plan import Plan
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.lanes import Pin
from curator_tui.model.strings import LIST_MARKER
from curator_tui.progress import Progress, reporting
from curator_tui.review.pins import ended
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import redact

_IGNORE = re.compile(r"(?i)<!-- *curator-ignore\b([\w ,:-]*?) *-->")
_LONGEST_LIST = 100


class Linter:
    """Runs the checks on a workspace. A second run looks only at what has changed."""

    def __init__(
        self, workspace: Workspace, *, for_inbox: bool = False, only_files: bool = False
    ) -> None:
        """`for_inbox` skips text that is not in the store, and most of a very large lane.

        `only_files` skips the store instead. With either, a repo that has no store gets no cache.
        """
        self._workspace = workspace
        self._for_inbox, self._only_files = for_inbox, only_files
        # `curator lint` can fail a build, so it never relies on an earlier process's results.
        self._cache = CheckCache(workspace.stores) if for_inbox and workspace.stores else None
        self._pairs = PairFinder(self._cache)
        self._checked: dict[str, tuple[str, list[Finding]]] = {}
        self._git_state: tuple[object, ...] = ()
        self._references: ReferenceFinder | None = None

    def run(self, plan: Plan | None = None, progress: Progress | None = None) -> list[Finding]:
        workspace = self._workspace
        if (state := git.state(workspace.root)) != self._git_state:
            self._git_state, self._checked = state, {}
            self._references = self._new_references()
            if self._cache:
                self._cache.look_at(workspace.root)
        stored = list(
            () if self._only_files else stored_entries(workspace, for_inbox=self._for_inbox)
        )
        over = ended(workspace, stored)
        stored = [entry for entry in stored if entry.id not in over]
        passages = {entry.id: passage_of(entry) for entry in stored}
        if not self._for_inbox:
            passages |= {passage.key: passage for passage in hand_written(documents(workspace))}
        locations = _Locations(workspace)
        context = CheckContext(self._references, locations.paragraph_above)
        checked = reporting(progress, "Checking", passages.values())
        found = [finding for passage in checked for finding in self._findings_on(passage, context)]
        found += self._pairs.check(passages, locations.loaded_together, progress)
        if self._cache:
            if self._references is None or self._references.gap():
                self._cache.clean.clear()
            self._cache.save(map(cache_key, passages.values()))
        found += self._idle_pins([entry for entry in stored if isinstance(entry, Pin)])
        found += unloaded_files(workspace.root, self._references)
        if gap := self._references and self._references.gap():
            found.append(Finding(HINT, None, gap))
        if plan is None and (is_quick_to_render(workspace.project) or not self._for_inbox):
            with contextlib.suppress(CuratorError):
                plan = plan_render(workspace, thorough=False)
        found += over_budget(
            workspace.root, plan or Plan(workspace.project, RepoFiles(workspace.root))
        )
        standing = [finding for finding in found if not finding.is_dismissed]
        placed = (
            _placed(finding, locations) for finding in reporting(progress, "Placing", standing)
        )
        return [finding for finding in placed if not locations.is_ignored(finding)]

    def _new_references(self) -> ReferenceFinder | None:
        """A finder of stale claims. If git refuses the repo, lint fails but the inbox goes on."""
        may_write = self._workspace.project.exists or not (self._for_inbox or self._only_files)
        try:
            return ReferenceFinder(self._workspace.root, may_write=may_write)
        except GitRefusedError:
            if self._for_inbox:
                return None
            raise

    def _findings_on(self, passage: Passage, context: CheckContext) -> list[Finding]:
        version = passage.entry.version if passage.entry else passage.text
        if self._checked.get(passage.key, ("", []))[0] != version:
            self._checked[passage.key] = (version, self._check(passage, context))
        return self._checked[passage.key][1]

    def _check(self, passage: Passage, context: CheckContext) -> list[Finding]:
        clean, key = self._cache.clean if self._cache else set(), cache_key(passage)
        if key in clean:
            return []
        found = [finding for check in ENTRY_CHECKS for finding in check(passage, context)]
        if not found:
            clean.add(key)
        return found

    def _idle_pins(self, pins: list[Pin]) -> Iterator[Finding]:
        branches = git.branches(self._workspace.root) if pins else None
        for pin in pins:
            days = self._workspace.store(pin.scope).settings.pin_idle_days
            if finding := idle_pin(pin, branches, days):
                yield finding


class _Locations:
    """Where passages stand in the repo's instruction files."""

    def __init__(self, workspace: Workspace) -> None:
        self._disk = RepoFiles(workspace.root)
        self._loaded_with = cache(lambda name: self._disk.loaded_with(name))
        self._lines = cache(self._read_lines)
        self._numbers = cache(self._line_numbers)

    def loaded_together(self, one: Passage, other: Passage) -> bool:
        """Whether some agent gets both passages in one prompt."""
        these, those = one.files, other.files
        if one.is_shared or other.is_shared or not (these and those) or set(these) & set(those):
            return True
        return any(
            b in self._loaded_with(a) or a in self._loaded_with(b) or _is_above(a, b)
            for a in these
            for b in those
        )

    def locate(self, passage: Passage, below: int) -> tuple[str | None, int | None]:
        """The file in which a passage stands, and the number of one of its lines."""
        if passage.line:
            return passage.files[0], passage.line + below
        for position in passage.entry.positions if passage.entry else ():
            line = self._numbers(position.path).get(position.source.partition("\n")[0])
            return position.path, line and line + below
        return None, None

    def paragraph_above(self, passage: Passage) -> str:
        """The nearest paragraph above a passage in its section, past the other items of a list."""
        file, line = self.locate(passage, 0)
        above = self._lines(file)[max(line - _LONGEST_LIST, 0) : line - 1] if file and line else ()
        paragraph: list[str] = []
        for text in reversed(above):
            is_prose = re.match(rf"(?!{LIST_MARKER} |[\s|<#]|```|$)", text)
            if text.startswith("#") or (paragraph and not is_prose):
                break
            if is_prose:
                paragraph.insert(0, text)
        return " ".join(paragraph)

    def is_ignored(self, finding: Finding) -> bool:
        """Whether a comment dismisses it: on its line, or alone above that line or its block."""
        if not (finding.file and finding.line):
            return False
        lines = self._lines(finding.file)
        comments = _IGNORE.findall("".join(lines[finding.line - 1 : finding.line]))
        for start in {finding.line, finding.line - finding.below[0]}:
            above = [line.strip() for line in lines[max(start - 3, 0) : start - 1] if line.strip()]
            if above and (alone := _IGNORE.fullmatch(above[-1])):
                comments.append(alone[1])
        named = [set(re.findall(r"[\w-]+", comment.lower())) for comment in comments]
        return any(not names or names & {finding.check, finding.kind} for names in named)

    def _read_lines(self, name: str) -> Sequence[str]:
        try:
            return self._disk.document(self._disk.check(name)).lines
        except (CuratorError, OSError):
            return ()

    def _line_numbers(self, name: str) -> dict[str, int]:
        numbered = list(enumerate(self._lines(name), start=1))
        return {line: number for number, line in reversed(numbered)}


def _is_above(one: str, other: str) -> bool:
    """Whether two files have one name, and one is in a folder above the other."""
    (folder, _, name), (other_folder, _, other_name) = one.rpartition("/"), other.rpartition("/")
    outer, inner = sorted((folder, other_folder), key=len)
    return name == other_name and (not outer or inner.startswith(outer + "/"))


def _placed(finding: Finding, locations: _Locations) -> Finding:
    """The finding with its file and line, and with no secret quoted in it."""
    if finding.passage and finding.file is None:
        file, line = locations.locate(finding.passage, finding.below[0])
        finding = finding._replace(file=file, line=line)
    reference = finding.reference and redact(finding.reference)
    return finding._replace(detail=redact(finding.detail), reference=reference)
