"""The twelve lanes. Commands, forms, validation and the cache's columns follow from here."""

import re
from typing import NamedTuple, cast

from curator_tui.errors import CuratorError, MissingFieldError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import (
    DAY,
    DURATION,
    FLAG,
    ID,
    LINE,
    LINES,
    PLACE,
    RECORD,
    RECORDS,
    SHARE,
    TEXT,
    TIME,
    WHOLE,
    WORDS,
    Field,
    OptionalText,
    Words,
)
from curator_tui.model.lane import WHY, Lane, Values, declared_on
from curator_tui.model.names import LaneName, Status
from curator_tui.model.signatures import agent_name, signature_of
from curator_tui.model.strings import one_line

AGENTS = ("claude", "codex", "gemini", "cursor", "opencode", "copilot")
"""Each is declared by the module of that name in `instructions/agents/`."""

PIN_KINDS = ("thread", "issue", "branch", "agent", "session")
TIERS = ("product", "suite", "test")
GENERAL = "general"
NOTE_KINDS = ("done", "blocked", "dispute", "surprise", "assumption", "followup", "learned")
THREAD_UPDATE = "update"
QUESTION_KINDS = ("blocked", "dispute")
"""The kinds of note that wait for an answer."""
LINK_KINDS = {
    "blocked_by": ("Blocked by", "Blocks"),
    "relates_to": ("Related to", "Related to"),
    "spawned_from": ("Spawned from", "Spawned"),
    "subsumes": ("Subsumes", "Subsumed by"),
}
"""How a link between threads reads from the thread that has it, and from the other one."""


class Standing(Entry):
    """An entry that is in every prompt once it is approved."""

    providers: Words = Field(
        "providers", WORDS, "Only for this agent.", choices=AGENTS, flag="--provider"
    )
    paths: Words = Entry.paths.but(help="Only for files that match this glob, from the root.")
    place: OptionalText = Field(
        "in", PLACE, "Where to render it, from the root: AGENTS.md#Testing."
    )
    """Until it is approved, and given a position there."""


class Rule(Standing):
    """An instruction that will still hold in a year."""

    category: OptionalText = Field("category", LINE, "What it is about, such as testing.")


class Decision(Standing):
    """A choice that was made, with its reason."""

    why = WHY.but(required=True, help="Say why this was chosen.")


class Preference(Standing):
    """How a person likes things done."""

    category: Field[str] = Field(
        "category",
        LINE,
        "What it is about.",
        choices=("code_style", "communication", "workflow", "custom"),
        default="custom",
    )
    user: OptionalText = Field("user", LINE, "Whose preference it is.")
    source: Field[str] = Field(
        "source", LINE, "How it is known.", choices=("stated", "inferred"), default="stated"
    )


class AntiPattern(Standing):
    """What not to do, and what to do instead."""

    why = WHY.but(required=True, help="Say what goes wrong.")
    instead: OptionalText = Field("instead", TEXT, "Say what to do in its place.", required=True)

    @property
    def names_the_mistake(self) -> bool:
        """Whether its text, read alone, would order the very thing that it warns of.

        Text from a file does not: its own words or its heading gave the warning there.
        """
        is_from_a_file = bool(self.positions or self.headings) and not self.instead
        return not (is_from_a_file or is_prohibition(self.text))


def is_prohibition(text: str) -> bool:
    return bool(re.match(r"(?i)\W*(never|don['’]?t|do not|avoid|no)\b", text))


class Fact(Entry):
    """Something true that is served on request."""

    domain: OptionalText = Field("domain", LINE, "The area that it belongs to.")
    source: OptionalText = Field("source", LINE, "Where it comes from.")
    paths: Words = Entry.paths.but(help="Serve it with files that match this glob, from the root.")


class Heuristic(Entry):
    """A strategy that tends to work."""

    condition: OptionalText = Field("condition", LINE, "When it applies.")
    confidence: Field[float | None] = Field("confidence", SHARE, "How often it works.")
    evidence: Words = Field("evidence", WORDS)
    agents: Words = Field("agents", WORDS)
    """Those whose outcomes are its evidence."""


class Observation(Entry):
    """How the product behaved in a test run."""

    product: OptionalText = Field("product", LINE, "The product that it holds for.", indexed=True)
    suite: OptionalText = Field("suite", LINE, "The suite that it holds for.", indexed=True)
    position: Field[int | None] = Field("position", WHOLE, "The place in that suite, from 0.")
    test: OptionalText = Field("test", LINE, "The test that it holds for.", indexed=True)
    tier: Field[str] = Field("tier", indexed=True)
    trust: Field[float] = Field("trust", SHARE, default=0.5)
    confirmed_count: Field[int] = Field("confirmed_count", WHOLE, default=0)
    contradicted_count: Field[int] = Field("contradicted_count", WHOLE, default=0)
    last_confirmed: OptionalText = Field("last_confirmed", TIME)


def _check_observation(values: Values) -> None:
    if not any(values.get(tier) for tier in TIERS):
        raise MissingFieldError(
            "An observation needs --product, --suite or --test: where it was seen.",
            "product",
            without_flags="An observation needs product, suite or test: where it was seen.",
        )
    if values.get("position") is not None and not values.get("suite"):
        cause = "A position counts within a suite."
        raise CuratorError(f"{cause} Add --suite.", without_flags=f"{cause} Add suite.")


class Comment(Entry):
    """Context that belongs to one issue."""

    issue: OptionalText = Field(
        "issue", LINE, "Name the issue.", required=True, positional=True, indexed=True
    )
    kind: Field[str] = Field("kind", default="plain", indexed=True)
    flag: OptionalText = Field("flag")
    """What is wrong with its `[context]` or `[outcome]` prefix."""


class Outcome(Entry):
    """How a task went."""

    success: Field[bool | None] = Field(
        "success",
        FLAG,
        "Say whether it worked.",
        required=True,
        flag="--success/--failure",
        indexed=True,
    )
    strategy: OptionalText = Field("strategy", TEXT, "The approach that was taken.")
    task_type: OptionalText = Field(
        "task_type", LINE, "The kind of task, such as migration.", indexed=True
    )
    agent: OptionalText = Field("agent", LINE, "The agent that did it.")
    duration: Field[float | None] = Field("duration", DURATION, "How long it took: 90s, 45min, 2h.")
    complexity: OptionalText = Field(
        "complexity", LINE, "How hard it was.", choices=("low", "medium", "high")
    )
    error: OptionalText = Field("error", TEXT, "What went wrong.")
    feedback: OptionalText = Field("feedback", TEXT, "What a person said about it.")
    issue: OptionalText = Field("issue", LINE, "The issue that it belongs to.", indexed=True)
    reason: OptionalText = Field("reason", TEXT)
    supports: OptionalText = Field("supports", ID, indexed=True)
    """The heuristic that it is evidence for."""


class Pin(Entry):
    """Guidance for the work at hand, which ends with that work."""

    on: OptionalText = Field(
        "on",
        LINE._replace(metavar="KIND:NAME"),
        f"Give its scope as KIND:NAME. KIND is {', '.join(PIN_KINDS)}.",
        required=True,
        indexed=True,
    )
    until: OptionalText = Field("until", DAY, "Its last day: 2026-12-31, 3d or 2w.")
    entry: OptionalText = Field("entry", ID, indexed=True)
    """The entry that it brings into its scope, if it has no words of its own."""
    kind: OptionalText = Field("kind", indexed=True)
    approved: Field[bool] = Field("approved", FLAG, default=False)

    @property
    def is_verified(self) -> bool:
        return self.approved and not self.is_proposed

    @property
    def target(self) -> str:
        """The NAME of its scope."""
        return (self.on or "").partition(":")[2]


def _check_pin(values: Values) -> None:
    kind, _, name = str(values.get("on") or "").partition(":")
    kind, name = kind.strip().lower(), name.strip()
    if kind not in PIN_KINDS or not name:
        raise CuratorError(
            f"A pin's scope is KIND:NAME, such as branch:main. KIND is {', '.join(PIN_KINDS)}."
        )
    values["on"] = f"{kind}:{name}"


class Note(Entry):
    """Something that an agent noticed, for a person to read."""

    kind: Field[str] = Field(
        "kind",
        LINE,
        "What sort of note it is.",
        choices=(*NOTE_KINDS, THREAD_UPDATE),
        default="learned",
        positional=True,
        indexed=True,
    )
    thread: OptionalText = Field("thread", ID, "The thread that it belongs to.", indexed=True)
    about: OptionalText = Field("about", ID, "The id of the entry that it disputes.", indexed=True)


class ThreadNote(NamedTuple):
    """What a thread keeps of each of its notes."""

    id: str
    kind: str
    status: Status
    text: str
    actor: str
    created: str


HANDOFF: OptionalText = Field("handoff", TEXT, "Where the work stands, for whoever takes it up.")


class ThreadLink(NamedTuple):
    """A thread's link to another."""

    kind: str
    target: str
    """The id of the other thread."""


def read_links(records: object) -> list[ThreadLink]:
    """The sound links among stored ones, each once."""
    rows = (r for r in records if isinstance(r, dict)) if isinstance(records, list) else ()
    links = (ThreadLink(str(row.get("kind")), str(row.get("target"))) for row in rows)
    return [link for link in dict.fromkeys(links) if link.kind in LINK_KINDS]


class Thread(Entry):
    """Work that goes on over several rounds."""

    _handoff = HANDOFF
    _notes: Field[list[dict[str, object]] | None] = Field("notes", RECORDS)
    last_activity: Field[str] = Field("last_activity", TIME, indexed=True)

    @property
    def handoff(self) -> str | None:
        """Where the work stands. Without one of its own, this is what Blackbox had."""
        imported = self.field("handoff_doc")
        return self._handoff or (imported if isinstance(imported, str) else None)

    @property
    def links(self) -> tuple[ThreadLink, ...]:
        return tuple(read_links(self.field("links")))

    @property
    def notes(self) -> tuple[ThreadNote, ...]:
        return tuple(ThreadNote._make(map(n.get, ThreadNote._fields)) for n in self._notes or ())


RULE = Lane(
    "rule", "Rules", "learn", "A rule: what will still be true in a year.", Rule, standing=True
)
DECISION = Lane(
    "decision",
    "Decisions",
    "decide",
    "A decision: a choice that was made, and why.",
    Decision,
    standing=True,
)
PREFERENCE = Lane(
    "preference",
    "Preferences",
    "prefer",
    "A preference: how a person likes things done.",
    Preference,
    standing=True,
)
ANTI_PATTERN = Lane(
    "anti-pattern",
    "Anti-patterns",
    "avoid",
    "An anti-pattern: what not to do, and what to do instead.",
    AntiPattern,
    standing=True,
)
FACT = Lane(
    "fact", "Facts", "remember", "A fact: worth finding, but not needed in every prompt.", Fact
)
HEURISTIC = Lane(
    "heuristic", "Heuristics", "heuristic", "A heuristic: a strategy that tends to work.", Heuristic
)
OBSERVATION = Lane(
    "observation",
    "Observations",
    "observe",
    "An observation: how the product behaved in a test run.",
    Observation,
    check=_check_observation,
)
COMMENT = Lane(
    "comment",
    "Comments",
    "comment",
    "A comment: context that belongs to one issue.",
    Comment,
    starts="active",
)
OUTCOME = Lane(
    "outcome",
    "Outcomes",
    "outcome",
    "An outcome: how a task went, and what was tried.",
    Outcome,
    starts="active",
    text_name="TASK",
)
PIN = Lane(
    "pin",
    "Pins",
    "pin",
    "A pin: guidance for the work at hand, gone when that ends.",
    Pin,
    starts="active",
    check=_check_pin,
)
NOTE = Lane(
    "note",
    "Notes",
    "note",
    "A note: what an agent noticed, for a person to read.",
    Note,
    starts="active",
)
THREAD = Lane(
    "thread",
    "Threads",
    "thread",
    "A thread: work that goes on over several rounds.",
    Thread,
    starts="active",
    text_name="TITLE",
)

LANES = {lane.name: lane for lane in list(globals().values()) if isinstance(lane, Lane)}
"""Every lane that is declared above, in that order."""
STANDING = tuple(name for name, lane in LANES.items() if lane.standing)
KNOWLEDGE = tuple(
    name for name, lane in LANES.items() if lane.starts == "proposed" and lane is not OBSERVATION
)
"""The lanes whose entries claim to be true now, wherever they are read."""

KEPT_FIELDS: tuple[Field[object], ...] = (
    *(field for field in declared_on(Entry) if not field.help),
    Field("homes", RECORDS),
    Field("under", LINES),
    Field("hand_edit", RECORD),
    Field("correction", RECORD),
    Field("guard", RECORD),
    Field("offer", RECORD),
    Field("origin", RECORD),
    Field("prior", SHARE),
)
"""Fields that any entry may have, set by verdicts, bootstrap and import."""

FIELDS = {
    field.name: field
    for fields in (KEPT_FIELDS, *(lane.all_fields for lane in LANES.values()))
    for field in fields
}
"""Every field by name. Lanes that share a name store the same type under it."""


def lane_named(name: str) -> Lane:
    """Find a lane in any letter case, singular or plural."""
    wanted = name.strip().lower().replace("_", "-").replace(" ", "-").removesuffix("s")
    if lane := LANES.get(cast("LaneName", "anti-pattern" if wanted == "antipattern" else wanted)):
        return lane
    raise CuratorError(f"Unknown lane '{one_line(name, 40)}'. Choose from {', '.join(LANES)}.")


def learned_by(entry: Entry) -> set[str]:
    """The agents whose own experience it is. Only an outcome or a heuristic has any."""
    if isinstance(entry, Outcome):
        return {agent_name(entry.agent or entry.actor)}
    if not isinstance(entry, Heuristic):
        return set()
    # ALMA keeps a heuristic under its agent's name, which an import makes the actor.
    is_an_agents = signature_of(entry.actor) or entry.origin.get("source") == "alma"
    return set(map(agent_name, entry.agents or ([entry.actor] if is_an_agents else [])))


def reliability(entry: Entry) -> tuple[str, float] | None:
    """An observation's trust or a heuristic's confidence, with its name."""
    if isinstance(entry, Observation):
        return "trust", entry.trust
    if isinstance(entry, Heuristic) and entry.confidence is not None:
        return "confidence", entry.confidence
    return None
