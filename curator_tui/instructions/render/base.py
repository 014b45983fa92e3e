"""Choosing the render that a file descends from: the base of the three-way merge."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.instructions.render.records import Mark, Record, Records
from curator_tui.model import times
from curator_tui.text.markdown.document import MANAGED, Document
from curator_tui.text.markdown.hashes import Hashes, first_release_hashes, hashed_blocks
from curator_tui.text.sequences import in_order, paired

_COMMITS_LOOKED_AT = 5


class FileHistory:
    """A file's recent records. `texts` are wordings by which the first release's are read."""

    def __init__(self, records: Records, name: str, texts: Callable[[], Iterable[str]]) -> None:
        self._records, self._name, self._texts = records, name, texts
        self.heads = records.heads(name)
        self.last_written = records.last_written(name)

    @cached_property
    def _new_hashes(self) -> dict[str, Hashes]:
        return dict(
            pair for text in self._texts() for pair in first_release_hashes(text.split("\n"))
        )

    def marks(self, record: Record) -> list[Mark]:
        if record.after is not None:
            return list(record.marks)
        return [
            Mark(owner, tuple(new for old in hashes for new in self._new_hashes.get(old, (old,))))
            for owner, hashes in record.marks
        ]

    @cached_property
    def recent_marks(self) -> set[Mark]:
        return {mark for record in self._records.recent(self._name) for mark in self.marks(record)}

    @cached_property
    def latest(self) -> list[Mark]:
        """After a merge, what git makes of the branches' renders."""
        merged = self.marks(self.heads[0]) if self.heads else []
        for head in self.heads[1:]:
            merged = _merged(self._common(self.heads[0], head), merged, self.marks(head))
        return merged

    def _common(self, one: Record, other: Record) -> list[Mark]:
        ours = {record.change for record in self._ancestors(one)}
        common = next((r for r in self._ancestors(other) if r.change in ours), None)
        return self.marks(common) if common else []

    def _ancestors(self, record: Record) -> list[Record]:
        line, seen = [record], {record.change}
        for known in line:
            for change in self._records.parents(self._name, known) if len(line) < 500 else ():
                if change not in seen and (parent := self._records.get(self._name, change)):
                    seen.add(change)
                    line.append(parent)
        return line

    def base_for(self, found: Sequence[Hashes], disk: FileAccess, name: str) -> list[Mark]:
        """The latest render, unless the file is plainly an older one."""
        latest = self.latest
        if not (distance := _distance(latest, found)):
            return latest
        candidates = {r.change: (r, self.marks(r)) for r in self._records.recent(self._name)}
        distances = {change: _distance(marks, found) for change, (_, marks) in candidates.items()}
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] >= distance:
            return latest
        record, older = candidates[nearest]
        is_exact = not distances[nearest]
        # Nobody types a retired wording back in, to the letter, and changes nothing else.
        retired = set(found) & ({m.hashes for m in older} - {m.hashes for m in latest})
        if len(retired) > (0 if is_exact else 1) or (is_exact and record in self.heads):
            return older
        return older if self._missed_the_render(older, disk, name) else latest

    def _missed_the_render(self, older: list[Mark], disk: FileAccess, name: str) -> bool:
        """Tells a file that never got the last render from one where it was taken out by hand."""
        rendered = times.parse_time(self._records.time(self.heads[0])) if self.heads else None
        # File times lag behind the clock by a few milliseconds.
        if rendered and disk.path(name).stat().st_mtime < rendered.timestamp() - 0.02:
            return True
        if not isinstance(disk, RepoFiles):
            return False
        literal = ("--literal-pathspecs",)
        # Without a refresh, this lists a file that anything but git has written since.
        if git.run(disk.root, *literal, "diff-files", "--name-only", "--", name) != b"":
            return False
        listing = ("log", f"-{_COMMITS_LOOKED_AT}", "--format=%H", "--", name)
        commits = (git.run(disk.root, *literal, *listing) or b"").decode().split()
        versions = (git.run(disk.root, "show", f"{commit}:./{name}") for commit in commits)
        blocks = [_blocks_in(name, data or b"") for data in versions]
        old, new = ([(h,) for mark in marks for h in mark.hashes] for marks in (older, self.latest))
        return bool(blocks) and not any(_apart(new, held) < _apart(old, held) for held in blocks)


def _blocks_in(name: str, data: bytes) -> list[Hashes]:
    try:
        managed = [s.lines for s in Document(name, data).segments if s.kind == MANAGED]
    except CuratorError:
        return []
    return [(block.hash,) for lines in managed for block in hashed_blocks(lines)]


def _distance(marks: Sequence[Mark], found: Sequence[Hashes]) -> int:
    return _apart([mark.hashes for mark in marks], found)


def _apart(one: Sequence[Hashes], other: Sequence[Hashes]) -> int:
    """How many pieces only one of them has or, if none, whether their order differs."""
    ours, theirs = Counter(one), Counter(other)
    return 2 * ((ours - theirs) + (theirs - ours)).total() or int(list(one) != list(other))


def _merged(common: list[Mark], ours: list[Mark], theirs: list[Mark]) -> list[Mark]:
    """`ours` with what `theirs` has changed since `common`."""
    in_ours = {old: at for at, old in paired(common, ours).items()}
    steady = sorted(in_ours)
    steady = [steady[n] for n in sorted(in_order([in_ours[old] for old in steady]))]
    slots = [[mark] for mark in (None, *ours)]
    for kind, start, end, new_start, new_end in SequenceMatcher(
        None, common, theirs, False
    ).get_opcodes():
        for old in range(start, end) if kind != "equal" else ():
            if old in in_ours:
                slots[in_ours[old] + 1][0] = None
        before = max((old for old in steady if old < start), default=None)
        added = theirs[new_start:new_end] if kind != "equal" else []
        slots[0 if before is None else in_ours[before] + 1] += added
    merged, most = list[Mark](), Counter(ours) | Counter(theirs)
    for mark in (mark for slot in slots for mark in slot if mark):
        if most[mark] > 0:
            most[mark] -= 1
            merged.append(mark)
    return merged
