"""One remembered thing, read-only. Each lane's own fields are on its subclass, in `lanes.py`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from curator_tui.model.fields import (
    DAY,
    FLAG,
    ID,
    LINE,
    TEXT,
    TIME,
    WORDS,
    Field,
    OptionalText,
    Words,
)
from curator_tui.model.globs import normalised
from curator_tui.model.names import (
    HARVEST,
    LIVE,
    STATUSES,
    HandEditKind,
    LaneName,
    Scope,
    Status,
    Withheld,
)
from curator_tui.model.strings import fingerprint, one_line

if TYPE_CHECKING:
    from curator_tui.model.lane import Lane

SHORT_ID = 8
SECTION_SEPARATOR = " > "
CORE_KEYS = (
    *("id", "lane", "status", "text", "title", "why", "tags", "scope", "actor"),
    *("created", "updated", "supersedes", "superseded_by"),
)


def short(identifier: str) -> str:
    return identifier[:SHORT_ID]


def is_import(origin: Mapping[str, object]) -> bool:
    """Only an import notes the wording that it found, to tell later whether that has changed."""
    return "digest" in origin


class Position(NamedTuple):
    """An entry's place in one file. JSON output lists these under the key `homes`."""

    path: str
    headings: tuple[str, ...]
    source: str
    """The Markdown with which it was put there."""


def read_positions(records: object) -> Iterator[Position]:
    for record in records if isinstance(records, list) else ():
        # Format 1 also lists places that an entry has left.
        if isinstance(record, dict) and record.get("kind") != "vacated":
            path, headings = record.get("path"), record.get("headings")
            titles = tuple(map(str, headings)) if isinstance(headings, list) else ()
            if isinstance(path, str):
                yield Position(path, titles, str(record.get("source", "")))


class BranchValue(NamedTuple):
    """What one branch made of a field on which branches disagree."""

    value: object
    change: str
    actor: str
    branch: str | None


class AgentVerdict(NamedTuple):
    """A verdict that an agent gave, and the change that records it."""

    change: str
    verb: str
    actor: str


class Entry:
    """An entry as it was when it was read. It does not follow later changes."""

    lane_info: ClassVar["Lane"]

    text: Field[str] = Field("text", TEXT, "What to record.", required=True)
    why: OptionalText = Field("why", TEXT, "The reason behind it.")
    title: OptionalText = Field("title", LINE, "A short name for lists.")
    tags: Words = Field("tags", WORDS, "A label.", flag="--tag")

    status: Field[Status] = Field("status", choices=STATUSES)
    status_why: OptionalText = Field("status_why", TEXT)
    actor: Field[str] = Field("actor")
    branch: OptionalText = Field("branch")
    created: Field[str] = Field("created", TIME)
    updated: Field[str] = Field("updated", TIME)
    supersedes: OptionalText = Field("supersedes", ID)
    superseded_by: OptionalText = Field("superseded_by", ID, indexed=True)
    covered_by: OptionalText = Field("covered_by", ID, indexed=True)
    """The entry that says it: already if this is rejected, or as a new item if it is resolved."""
    snoozed_until: OptionalText = Field("snoozed_until", DAY, indexed=True)
    paths: Words = Field("paths", WORDS, flag="--path", spelling=normalised)
    providers: Words = Field("providers", WORDS)
    shared: Field[bool] = Field("shared", FLAG, default=True)
    """False while an adopted entry is rendered only to the files that it came from."""
    removes: OptionalText = Field("removes", ID, indexed=True)
    """Set on a proposal that stands for deleting another entry."""
    evidence: Words = Field("evidence", WORDS)
    flagged: OptionalText = Field("flagged")
    """What its text does that looks like an injection."""
    withheld: Field[Withheld | None] = Field("withheld", indexed=True)
    dismissed: Words = Field("dismissed", WORDS)

    def __init__(self, stored: Mapping[str, object]) -> None:
        """Only the store makes entries. Keys that start with `_` are its own bookkeeping."""
        self._stored = stored

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and self._stored == other._stored

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.short_id}, {self.status}: {self.headline!r}>"

    def field(self, name: str) -> object:
        """A field as it is stored, for code that works on whichever fields a lane declares."""
        return self._stored.get(name)

    def fields(self, wanted: Iterable[Field[object]]) -> dict[str, object]:
        return {field.name: _copied(self.field(field.name)) for field in wanted}

    def to_dict(self) -> dict[str, object]:
        """The entry as `--json` prints it."""
        rest = {key: _copied(value) for key, value in self._stored.items() if key[:1] != "_"}
        return dict.fromkeys(CORE_KEYS) | rest

    @property
    def id(self) -> str:
        return str(self._stored["id"])

    @property
    def short_id(self) -> str:
        return short(self.id)

    @property
    def lane(self) -> LaneName:
        return self.lane_info.name

    @property
    def scope(self) -> Scope:
        return cast("Scope", self._stored["scope"])

    @property
    def is_proposed(self) -> bool:
        return self.status == "proposed"

    @property
    def is_active(self) -> bool:
        return self.status == "active"

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def is_verified(self) -> bool:
        """False while it rests on an agent's word alone."""
        return not self.is_proposed

    @property
    def is_purged(self) -> bool:
        return "purged" in self._stored

    @property
    def is_elsewhere(self) -> bool:
        """Whether it is in another checkout's log, and not yet in this one's."""
        return "elsewhere" in self._stored

    @property
    def headings(self) -> tuple[str, ...]:
        """The headings that it, or what it replaced, stood under. The outermost comes first."""
        return tuple(cast("list[str]", self._stored.get("_headings", ())))

    @property
    def positions(self) -> tuple[Position, ...]:
        """Its own places in the files. A successor that has none takes its predecessor's."""
        return tuple(read_positions(self.field("homes")))

    @property
    def files(self) -> tuple[str, ...]:
        """The files in which it, or what it replaced, has a position."""
        return tuple(cast("list[str]", self._stored.get("_files", ())))

    @property
    def origin(self) -> Mapping[str, object]:
        """What an import or a bootstrap noted about where it came from."""
        return cast("Mapping[str, object]", self._stored.get("origin") or {})

    @property
    def is_imported(self) -> bool:
        """Whether it was read from another tool's memory."""
        return is_import(self.origin)

    @property
    def is_harvested(self) -> bool:
        """Such a proposal is never active or served itself. Approval makes a copy of its words."""
        return self.origin.get("source") == HARVEST

    @property
    def description(self) -> str:
        """What an imported memory's own file says that it is about."""
        return said if isinstance(said := self.field("description"), str) else ""

    @property
    def hand_edit(self) -> Mapping[str, object]:
        """What was noted of the edit, if it was typed into a file."""
        return cast("Mapping[str, object]", self.field("hand_edit") or {})

    @property
    def edited_file(self) -> str | None:
        return str(self.hand_edit.get("path")) if self.hand_edit else None

    @property
    def edited_section(self) -> str:
        return str(self.hand_edit.get("section", ""))

    @property
    def edit_kind(self) -> HandEditKind | None:
        return cast("HandEditKind | None", self.hand_edit.get("kind"))

    @property
    def is_correction(self) -> bool:
        """Whether it holds an audit's correction. See `correction.py`."""
        return "correction" in self._stored

    @property
    def is_reworded_since_guard(self) -> bool:
        guard = self.field("guard")
        return isinstance(guard, dict) and guard.get("wording") != fingerprint(self.text)

    @property
    def is_guard_offer(self) -> bool:
        """Whether it holds a guard that waits for a verdict. See `guard.py`."""
        return "offer" in self._stored

    @property
    def is_placeholder(self) -> bool:
        """Whether it only stands for a change to other entries, and is resolved by approval."""
        is_rearranging = self.edit_kind in ("move", "heading", "commit")
        return bool(self.removes) or is_rearranging or self.is_correction or self.is_guard_offer

    @property
    def is_unrecorded(self) -> bool:
        """Whether it is a hand edit that has been seen in a file, but is not yet in the log."""
        return "_unrecorded" in self._stored

    @property
    def disagreements(self) -> Mapping[str, tuple[BranchValue, ...]]:
        """By field, what branches made of it. The last value is the one in force."""
        found = cast("dict[str, list[dict[str, object]]]", self._stored.get("diverged", {}))
        return {
            name: tuple(BranchValue._make(map(side.get, BranchValue._fields)) for side in sides)
            for name, sides in found.items()
        }

    @property
    def lost_approval(self) -> bool:
        """Whether it is waiting again because its words are not the ones that were approved."""
        return "_lost_approval" in self._stored

    @property
    def agent_verdict(self) -> AgentVerdict | None:
        """A verdict that an agent gave, until a person confirms it or gives another."""
        found = cast("list[str] | None", self.field("_agent_verdict"))
        return AgentVerdict(*found) if found else None

    @property
    def rival(self) -> str | None:
        """The id of another successor, which took the place that this one is meant for."""
        return cast("str | None", self.field("_rival"))

    @property
    def created_in(self) -> str:
        """The id of the change that made it."""
        return str(self._stored["_created_in"])

    @property
    def version(self) -> str:
        """Differs after any change to the entry."""
        return f"{self.field('_version')}:{self.status}"

    @property
    def rank(self) -> str:
        """Sorts by order of creation, the same in every clone."""
        return str(self._stored["_rank"])

    @property
    def headline(self) -> str:
        return one_line(self.title or self.text)

    @property
    def prose(self) -> dict[str, str]:
        """By field, all that a person or an agent wrote in it."""
        return self.lane_info.prose(self._stored)


def _copied(value: object) -> object:
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return {k: _copied(v) for k, v in value.items()} if isinstance(value, dict) else value
