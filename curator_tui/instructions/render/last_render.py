"""What Curator last wrote into a file: the base of the three-way merge.

A render logs the marks that it added to a file and those that it took out. Adding up the log gives
the last render. After a merge, a revert or a cherry-pick, that sum has changed just as git has
changed the file, so there is nothing to choose or to guess.

| Mark | Meaning |
|-|-|
| `KEY=HASH,...` | This entry, or this heading or line, was rendered with these words |
| `KEY@PARENT/ORDER` | It stood under this heading, in this order |
| `!ID` | The verdict on this hand edit has been carried out |
| `made` | Curator created the file |
| `mended` | A render changed the file's bytes, and none of its other marks |
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from typing import NamedTuple

from curator_tui.store.format1 import OldRenders
from curator_tui.store.store import Store
from curator_tui.text.markdown.hashes import Hashes

MADE, MENDED = "made", "mended"


class Spot(NamedTuple):
    """Where a piece stands, as the file reads."""

    parent: str
    """The key of the heading over it, or "" if there is none between its markers."""
    order: str


def marks(key: str, hashes: Hashes, spot: Spot) -> tuple[str, str]:
    """The two marks of a rendered piece: that of its words, and that of its spot."""
    return f"{key}={','.join(hashes)}", f"{key}@{spot.parent}/{spot.order}"


class LastRender:
    """The sum of one file's marks, by key.

    `heir` gives an entry's last successor. `texts` gives every wording that is known for the file,
    which only renders in format 1 need.
    """

    def __init__(
        self,
        store: Store,
        file: str,
        heir: Callable[[str], str] = str,
        texts: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        self.counts = Counter[str]()
        self.last_change = ""
        """The id of the newest render."""
        self.format_1_number = -1
        """The number of the newest render in format 1."""
        old_keys = self._read_format_1(store, file, texts)
        self._heir, self._old_spots, self._old_counts = heir, old_keys, self.counts
        self._changes = store.history.marks_of(file)
        self.is_format_1 = bool(old_keys) and not self._changes
        renders = (change for change, verb, _ in self._changes if verb in ("render", "bootstrap"))
        self.last_change = [self.last_change, *renders][-1]
        self._add_up(lambda change: True)

    def as_of(self, changes: Container[str]) -> "LastRender":
        """The last render of a commit whose log had only these changes."""
        earlier = copy.copy(self)
        earlier._add_up(changes.__contains__)
        return earlier

    def _add_up(self, counts_in: Callable[[str], bool]) -> None:
        self.counts = Counter(self._old_counts)
        for change, _, counts in self._changes:
            self.counts.update(counts if counts_in(change) else dict.fromkeys(counts, 0))
        self._sort_out(self._heir)
        for key, spot in self._old_spots.items():
            if (key := self._alias(key)) in self.words and key not in self.spots:
                self.spots[key].add(spot._replace(parent=self._alias(spot.parent)))

    def _read_format_1(
        self, store: Store, file: str, texts: Callable[[], Iterable[str]]
    ) -> dict[str, Spot]:
        if not (changes := store.history.old_renders(file)):
            return {}
        old = OldRenders(file, changes, store.history.is_undone, texts)
        self.format_1_number, self.last_change = old.last_written, changes[0].id
        latest = old.latest()
        self.counts.update({marks(*pair, Spot("", ""))[0] for pair in latest})
        self.counts[MADE] += old.made
        return {key: Spot(*spot) for key, spot in old.spots(latest)}

    def _sort_out(self, heir: Callable[[str], str]) -> None:
        """Index the marks in `counts` by key."""
        self.words: dict[str, set[Hashes]] = defaultdict(set)
        self.spots: dict[str, set[Spot]] = defaultdict(set)
        """A key has several wordings, or spots, only after branches have disagreed."""
        self.ever_rendered: dict[Hashes, list[str]] = defaultdict(list)
        """By each wording that was ever rendered, the keys that had it."""
        self._marks: dict[str, list[str]] = defaultdict(list)
        present = [mark for mark, count in self.counts.items() if count > 0]
        keys = dict.fromkeys(mark.partition("=")[0] for mark in present if "=" in mark)
        # A successor takes over the marks of one predecessor, unless it has its own.
        taking = {heir(key): key for key in reversed(keys) if heir(key) not in keys}
        self._aliases = {key: successor for successor, key in taking.items()}
        for mark, count in self.counts.items():
            key, sign, rest = mark.partition("=" if "=" in mark else "@")
            if sign == "=":
                self.ever_rendered[tuple(rest.split(","))].append(heir(key))
            if sign and count > 0:
                self._marks[key := self._alias(key)].append(mark)
                if sign == "=":
                    self.words[key].add(tuple(rest.split(",")))
                else:
                    parent, _, order = rest.partition("/")
                    self.spots[key].add(Spot(self._alias(parent), order))

    def after(self, marks: Iterable[str]) -> "LastRender":
        """As if a render had just written these marks."""
        new = copy.copy(self)
        new.counts = Counter(marks)
        new._sort_out(self._heir)
        return new

    def forget(self) -> None:
        """Drop the words and spots, as new markers hold no render, whatever the log says."""
        self.words.clear()
        self.spots.clear()

    def _alias(self, key: str) -> str:
        return self._aliases.get(key, key)

    def parents(self, key: str) -> set[str]:
        """The keys of the headings under which this piece was last rendered."""
        return {spot.parent for spot in self.spots.get(key, ())}

    def is_carried_out(self, edit_id: str) -> bool:
        return self.counts[f"!{edit_id}"] > 0

    def change_to(self, wanted: Iterable[str], only: Iterable[str] | None = None) -> Counter[str]:
        """What to log so that the file has these marks. `only` limits that to some keys."""
        keys = self._marks if only is None else only
        new = dict.fromkeys(wanted)
        old = (mark for key in keys for mark in self._marks.get(key, ()) if mark not in new)
        counts: Mapping[str, int] = {mark: -self.counts[mark] for mark in old}
        return Counter({**counts, **{m: 1 - self.counts[m] for m in new if self.counts[m] <= 0}})
