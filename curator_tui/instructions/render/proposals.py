"""Hand edits as proposals, on which a person gives verdicts like on any other."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from curator_tui.instructions.render.alignment import Alignment, Match
from curator_tui.instructions.render.merge import HandEdit
from curator_tui.instructions.render.wording import read_back
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.links import inherited
from curator_tui.model.positions import SHARED_BLOCK
from curator_tui.model.strings import digest, one_line
from curator_tui.store.store import Store
from curator_tui.text.markdown.blocks import heading_title, split_bullet
from curator_tui.text.markdown.hashes import first_release_hashes, hashes_of


class Proposal(NamedTuple):
    id: str
    """Derived from the edit, so that seeing it again proposes nothing more."""
    values: Values
    stored: Entry | None = None

    @property
    def is_waiting(self) -> bool:
        return self.stored is None or self.stored.status in ("proposed", "withdrawn")


class Proposer:
    """`paths` are the globs that the file speaks for."""

    def __init__(
        self, name: str, paths: list[str], alignment: Alignment, entries: Mapping[str, Entry]
    ) -> None:
        self._name, self._paths, self._entries = name, paths, entries
        self._in_file = dict(_headings_over(alignment.file))
        self._in_store = dict(_headings_over(alignment.store))
        self._before = dict(zip(alignment.file[1:], alignment.file, strict=False))

    def proposal(self, edit: HandEdit, store: Store, last_written: int) -> Proposal:
        first = edit.matches[0]
        identity, values = self._described(edit)
        marks = {"path": self._name, "kind": edit.kind, "section": self._section(first)}
        values |= {"status": "proposed", "actor": "hand edit", "hand_edit": marks}
        earlier = store.get(self._first_release_id(first))
        edit_id = earlier.id if earlier else digest("hand edit", edit.kind, *identity)
        # An edit that is made again, after a render has carried out its verdict, is a new one.
        while (stored := store.get(edit_id)) and _decided_before(store, stored, last_written):
            edit_id = digest(edit_id)
        return Proposal(edit_id, values, stored)

    def values(self, edit: HandEdit) -> Values:
        return self._described(edit)[1]

    def _described(self, edit: HandEdit) -> tuple[list[str], Values]:
        """What tells the edit from others, and the fields of its proposal."""
        make = {"add": self._add, "reword": self._reword, "delete": self._delete}.get(edit.kind)
        return make(edit.matches[0]) if make else self._rearrange(edit)

    def _first_release_id(self, match: Match) -> str:
        lines = _typed(match).split("\n")
        return digest("hand edit", self._name, *(old for old, _ in first_release_hashes(lines)))

    def _section(self, match: Match) -> str:
        heading = (self._in_file if match.found else self._in_store).get(match)
        return _title(heading) if heading else ""

    def _add(self, match: Match) -> tuple[list[str], Values]:
        values: Values = {"lane": "rule", "text": split_bullet(_typed(match))[1]}
        # Text typed among the shared entries is shared too.
        neighbour: Match | None = match
        while neighbour and neighbour.wanted is None:
            neighbour = self._before.get(neighbour)
        heading = self._in_file.get(match)
        is_collected = heading is not None and bool(heading.piece.collects)
        if not (is_collected or (neighbour and neighbour.piece.block == SHARED_BLOCK)):
            values |= {"shared": False}
        identity = [self._name, self._section(match), *hashes_of(_typed(match))]
        return identity, values | {"paths": self._paths}

    def _reword(self, match: Match) -> tuple[list[str], Values]:
        old = self._entries[match.piece.owner]
        values = inherited(old) | {"why": old.why, "shared": old.field("shared")}
        values |= read_back(old, split_bullet(_typed(match))[1])
        return [old.id, *hashes_of(_typed(match))], values | {
            "lane": old.lane,
            "supersedes": old.id,
        }

    def _delete(self, match: Match) -> tuple[list[str], Values]:
        old = self._entries[match.piece.owner]
        title = f"Remove: {old.headline}"
        return [old.id], {"lane": old.lane, "text": old.text, "title": title, "removes": old.id}

    def _rearrange(self, edit: HandEdit) -> tuple[list[str], Values]:
        first = edit.matches[0]
        sources = (_typed(match) or match.piece.source for match in edit.matches)
        identity = [self._name, self._section(first), *(h for s in sources for h in hashes_of(s))]
        text = self._move(edit) if edit.kind == "move" else _frame_change(first)
        return identity, {"lane": "rule", "text": text}

    def _move(self, edit: HandEdit) -> str:
        first, more = edit.matches[0], len(edit.matches) - 1
        before = self._before.get(first)
        if first.level:
            above = before if before and before.level else before and self._in_file.get(before)
            where = f"below “{_title(above)}”" if above else "to the top"
            return f"Move the section “{_title(first)}” {where}"
        what = f"“{_title(first)}”" + (f" and {more} more" if more else "")
        old, new = self._in_store.get(first), self._in_file.get(first)
        if old is new:
            return f"Move {what} " + (f"below “{_title(before)}”" if before else "to the top")
        places = (f"“{_title(heading)}”" if heading else "the top" for heading in (old, new))
        return f"Move {what} from " + " to ".join(places)


def _frame_change(match: Match) -> str:
    noun = "heading" if match.level else "line"
    if match.found is None:
        return f"Remove the {noun} “{_title(match)}”"
    if match.wanted is None:
        return f"Add the {noun} “{_title(match)}”"
    old, new = one_line(match.wanted.source, 80), one_line(_typed(match), 80)
    return f"Change the {noun} “{old}” to “{new}”"


def _typed(match: Match) -> str:
    return match.found.piece.source if match.found else ""


def _title(match: Match) -> str:
    source = _typed(match) or match.piece.source
    return one_line(
        heading_title([source.partition("\n")[0]]) if match.level else split_bullet(source)[1], 80
    )


def _headings_over(side: list[Match]) -> Iterator[tuple[Match, Match | None]]:
    heading = None
    for match in side:
        yield match, heading
        heading = match if match.level else heading


def _decided_before(store: Store, proposal: Entry, number: int) -> bool:
    if proposal.status in ("proposed", "withdrawn"):
        return False
    verdicts = (
        step.change.number
        for step in store.history.steps(proposal.id)
        if step.edit.get("set", {}).get("status") not in (None, "proposed", "withdrawn")
    )
    return max(verdicts, default=number) < number
