"""The survey: a repo's hand-written files, cut into units that can be adopted. It only reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.discover import (
    instruction_files,
    is_on_request,
    other_documents,
    paths_of,
    personal_files,
    repo_files,
)
from curator_tui.instructions.file_access import FileAccess, OffLimitsError, RepoFiles
from curator_tui.model.names import LaneName, Scope
from curator_tui.model.strings import MAX_TEXT_BYTES, digest, one_line
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import (
    Block,
    heading_title,
    split_bullet,
    swallows_rest,
    units,
)
from curator_tui.text.markdown.document import MANAGED, OPAQUE, PLAIN, Document
from curator_tui.text.prose import is_negative_heading
from curator_tui.text.secrets import find_secrets
from curator_tui.text.similarity.measure import closest

_OPENINGS: dict[LaneName, str] = {
    "anti-pattern": r"\W*(never|don'?t|do not|avoid)\b",
    "preference": r"\W*((i|we) )?(prefer|favou?r)\b",
    "decision": r"\W*we (chose|decided|picked|settled on)\b",
}
_TOPICS: dict[LaneName, str] = {
    "anti-pattern": r"avoid|anti-?pattern|pitfall|don'?ts",
    "preference": r"preference",
    "decision": r"decision|\badrs?\b",
}
"""Headings that name a lane."""


@dataclass(eq=False)
class Unit:
    """A stretch of a file outside our markers. Those with a lane can become entries."""

    segment: int
    block: Block
    source: str
    headings: tuple[str, ...] = ()
    above: tuple[str, ...] = ()
    """The titles over it, also if it is no entry."""
    lane: LaneName | None = None
    accepted: bool = False
    key: str = ""
    """The same for identical copies in other files."""
    line: int = 0
    """Where it starts in the file; 0 inside our markers or another tool's block."""

    @property
    def text(self) -> str:
        return split_bullet(self.source)[1]


@dataclass(eq=False)
class FoundSection:
    """The units under one heading."""

    file: "FoundFile"
    headings: tuple[str, ...]
    units: list[Unit]

    @property
    def title(self) -> str:
        return self.headings[-1] if self.headings else "(top of the file)"


@dataclass(eq=False)
class FoundFile:
    """A hand-written instruction file, cut into units."""

    name: str
    """The name under which agents find it."""
    document: Document
    paths: list[str]
    """The globs that it speaks for; empty for the whole repo."""
    is_on_request: bool = False
    units: list[Unit] = field(default_factory=list)

    def sections(self) -> list[FoundSection]:
        sections: list[FoundSection] = []
        for unit in self.units:
            if unit.lane and not (sections and sections[-1].headings == unit.headings):
                sections.append(FoundSection(self, unit.headings, []))
            if unit.lane:
                sections[-1].units.append(unit)
        return sections


@dataclass
class Survey:
    """The files that a bootstrap could adopt, and what the person should be told of them."""

    disk: FileAccess
    scope: Scope
    files: list[FoundFile] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def sections(self) -> list[FoundSection]:
        return [section for file in self.files for section in file.sections()]

    def offered(self) -> Iterator[tuple[FoundFile, Unit]]:
        return ((file, unit) for file in self.files for unit in file.units if unit.lane)


class BootstrapOptions(NamedTuple):
    """The flags of `curator bootstrap`, which the wizard takes too."""

    scope: Scope = "project"
    files: tuple[str, ...] = ()
    share: bool = False
    skipped_too: bool = False
    single_source: bool = False


def skip_key(file: FoundFile, unit: Unit) -> str:
    """How the log remembers that a unit was skipped, so that it is not offered again."""
    return digest(file.name, unit.key)[:12]


def survey(
    workspace: Workspace,
    scope: Scope = "project",
    *,
    files: Sequence[str] = (),
    skipped_too: bool = False,
    everything: bool = False,
) -> Survey:
    """Read the files. All new text starts accepted, and text that was skipped before is left out.

    `skipped_too` offers that text again. `files` names the only ones to read. `everything` adds
    skills and imported documents.
    """
    store = workspace.store(scope)
    result = Survey(RepoFiles(workspace.root) if scope == "project" else FileAccess(), scope)
    skipped = set() if skipped_too or files else _skipped_before(store)
    ejected = () if skipped_too or files else store.settings.ejected
    for name, real in _distinct_files(result, files or _names(result.disk, everything)).items():
        if real in ejected:
            continue
        document = result.disk.document(real)
        file = FoundFile(name, document, paths_of(name, document), is_on_request(name, document))
        file.units = list(_units(file, result.notices))
        for unit in file.units:
            if unit.lane and skip_key(file, unit) in skipped:
                unit.lane = None
            unit.accepted = unit.lane is not None
        result.notices += [
            f"{name}, line {number}: a merge conflict is left out. Resolve it by hand."
            for number in document.conflict_lines
        ]
        result.files.append(file)
    if files and not result.files:
        raise CuratorError(result.notices[0])
    return result


def _names(disk: FileAccess, everything: bool) -> list[str]:
    if not isinstance(disk, RepoFiles):
        return personal_files()
    names = instruction_files(disk.root)
    return [*names, *other_documents(disk, names)] if everything else names


def _skipped_before(store: Store) -> set[str]:
    changes = store.history.changes(verb="bootstrap")
    standing = (change for change in changes if not store.history.is_undone(change.id))
    return {key for c in standing for key in str(c.detail("skipped") or "").split()}


def _distinct_files(result: Survey, names: Sequence[str]) -> dict[str, str]:
    """Real names by the name to adopt under. A link is not a second file."""
    disk = result.disk
    listed = (
        set(repo_files(disk.root, ".md", ".mdc", "rules")) if isinstance(disk, RepoFiles) else set()
    )
    by_real: dict[str, str] = {}
    for name in names:
        try:
            real = result.disk.check(name)
        except OffLimitsError as error:
            result.notices.append(str(error))
            continue
        if not disk.path(real).is_file():
            result.notices.append(f"There is no file {name}.")
        elif isinstance(disk, RepoFiles) and _is_private(disk, real, real in listed):
            how = "is" if real == name else "links to"
            result.notices.append(f"{name} {how} a private file, so it is left out.")
        elif real == name or real not in by_real:
            by_real[real] = name
    return {name: real for real, name in by_real.items()}


def _is_private(disk: RepoFiles, name: str, is_listed: bool) -> bool:
    is_public = is_listed or name.lower() in map(
        str.lower, repo_files(disk.root, name.rpartition("/")[2])
    )
    return not is_public or ".local." in name.lower()


def _units(file: FoundFile, notices: list[str]) -> Iterator[Unit]:
    trail: list[tuple[int, str]] = []
    copies: Counter[str] = Counter()
    number = 1
    for at, (kind, lines) in enumerate(file.document.segments):
        unclosed = swallows_rest(lines) if kind == PLAIN else None
        is_front_matter = at == 0 and kind == OPAQUE and front_matter.length(lines) > 0
        for block in () if is_front_matter else units(lines):
            own = lines[block.start : block.end]
            unit = Unit(
                at, block, "\n".join(own), line=number + block.start if kind == PLAIN else 0
            )
            obstacle = _obstacle(unit, unclosed.map[0] if unclosed and unclosed.map else len(lines))
            trail = [above for above in trail if above[0] < (block.level or 7)]
            unit.above = tuple(title for _, title in trail)
            if block.level:
                trail.append((block.level, "" if obstacle else heading_title(own)))
            if kind == PLAIN and obstacle:
                line = unit.line + unit.source.count("\n", 0, obstacle[1])
                notices.append(
                    f"{file.name}, line {line}: {obstacle[0]} stays outside the markers."
                )
            if kind != PLAIN or obstacle:
                # A comment that only opens or closes another tool's block is not content.
                hollow = block.kind == "fixed" and unit.source.lstrip().startswith("<")
                unit.block = block._replace(kind="edge" if hollow and not obstacle else "kept")
            elif block.kind == "entry":
                unit.headings = unit.above
                unit.lane = suggest_lane(unit.text, unit.headings)
                # The same words twice in one file are two entries, as each has its own context.
                copies[unit.text] += 1
                unit.key = digest("adopted", unit.text, str(copies[unit.text]))
            yield unit
        number += len(lines) + 2 * (kind == MANAGED)


def _obstacle(unit: Unit, unclosed_from: int) -> tuple[str, int] | None:
    """Why a unit cannot be adopted, and where in it."""
    if secrets := find_secrets(unit.source):
        return f"a block with a secret ({secrets[0].kind})", secrets[0].start
    if len(unit.source.encode()) > MAX_TEXT_BYTES:
        return "a block over the limit of 64 KB", 0
    if unit.block.end > unclosed_from:
        return "an unclosed fence or HTML block", 0
    return None


def suggest_lane(text: str, headings: Sequence[str]) -> LaneName:
    """The lane that a unit's words or heading suggest. It is always one that is rendered."""
    for lane, opening in _OPENINGS.items():
        if re.match(opening, text, re.IGNORECASE):
            return lane
    heading = "".join(headings[-1:]).casefold()
    lane = next((lane for lane, topic in _TOPICS.items() if re.search(topic, heading)), "rule")
    return "rule" if lane == "anti-pattern" and not is_negative_heading(heading) else lane


# Units in different files that say nearly the same, and would both reach an agent if shared

_ALIKE = 0.8
_RARE_WORDS = 4


class Side(NamedTuple):
    """One of two near-duplicate units, with its file."""

    file: FoundFile
    unit: Unit


def near_duplicate_notices(survey: Survey) -> list[str]:
    """A sentence for each pair, for where nobody is asked which side to keep."""
    return [
        f"{one.file.name} and {other.file.name} say nearly the same, and both are kept:"
        f" {one_line(one.unit.text, 50)}"
        for one, other in near_duplicates(survey)
    ]


def near_duplicates(survey: Survey) -> list[tuple[Side, Side]]:
    """Pairs of near-duplicates that share a rare word. A unit is in one pair at most."""
    accepted = [Side(file, unit) for file, unit in survey.offered() if unit.accepted]
    sides = list({side.unit.key: side for side in reversed(accepted)}.values())[::-1]
    texts = [" ".join(re.findall(r"\w+", side.unit.text.casefold())) for side in sides]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, text in enumerate(texts):
        for word in dict.fromkeys(re.findall(r"\w+", text)):
            holders[word].append(at)
    pairs, taken = [], set()
    for at, side in enumerate(sides):
        shared = sorted((len(holders[w]), w) for w in set(texts[at].split()) if len(holders[w]) > 1)
        candidates = {
            other: texts[other]
            for _, word in shared[:_RARE_WORDS]
            for other in holders[word][:200]
            if other > at
            and other not in taken
            and sides[other].file is not side.file
            and sides[other].file.paths == side.file.paths
        }
        best = None if at in taken else closest(texts[at], candidates, _ALIKE)
        if best is not None:
            taken.add(best)
            pairs.append((side, sides[best]))
    return pairs
