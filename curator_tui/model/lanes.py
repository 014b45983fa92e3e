"""The twelve lanes. Commands, forms, validation and the cache's columns follow from here."""

from curator_tui.errors import CuratorError, MissingFieldError
from curator_tui.model.fields import (
    DAY,
    DURATION,
    FLAG,
    ID,
    LINE,
    RECORD,
    RECORDS,
    SHARE,
    TEXT,
    TIME,
    WHOLE,
    WORDS,
    Field,
)
from curator_tui.model.lane import WHY, Lane, Values
from curator_tui.model.strings import one_line

STATUSES = ("proposed", "active", "rejected", "superseded", "deprecated", "resolved", "withdrawn")
LIVE = ("proposed", "active")
WRITTEN = tuple(status for status in STATUSES if status != "withdrawn")
"""All but what was undone as it was created."""
ON_RECORD = ("active", "resolved")
"""A note or an outcome still tells what happened once it is resolved."""
AGENTS = ("claude", "codex", "gemini", "cursor", "copilot")
"""Each is declared by the module of that name in `agents/`."""
PIN_KINDS = ("thread", "issue", "branch", "agent", "session")
TIERS = ("product", "suite", "test")
NOTE_KINDS = ("done", "blocked", "dispute", "surprise", "assumption", "followup", "learned")
THREAD_UPDATE = "update"
LEAST_TRUST = 0.3

# The values of `withheld`: why a live entry is not served.
LOW_TRUST = "low trust"
LOW_CONFIDENCE = "low confidence"
AWAITS_APPROVAL = "flagged"


AUDIENCE = (
    Field("providers", WORDS, "Only for this agent.", choices=AGENTS, flag="--provider"),
    Field("paths", WORDS, "Only for files that match this glob.", flag="--path"),
)

KEPT_FIELDS = (
    Field("status", choices=STATUSES),
    Field("actor"),
    Field("branch"),
    Field("created", TIME),
    Field("updated", TIME),
    Field("supersedes", ID),
    Field("superseded_by", ID, indexed=True),
    Field("status_why", TEXT),
    Field("snoozed_until", DAY, indexed=True),
    Field("shared", FLAG),
    Field("homes", RECORDS),
    Field("hand_edit", RECORD),
    Field("removes", ID, indexed=True),
    Field("origin", RECORD),
    Field("evidence", WORDS),
    Field("prior", SHARE),
    Field("flagged"),
    Field("withheld", indexed=True),
    Field("dismissed", WORDS),
)
"""Fields that any entry may have, set by verdicts, bootstrap and import."""


def _check_pin(values: Values) -> None:
    kind, _, name = (values.get("on") or "").partition(":")
    kind, name = kind.strip().lower(), name.strip()
    if kind not in PIN_KINDS or not name:
        raise CuratorError(
            f"A pin's scope is KIND:NAME, such as branch:main. KIND is {', '.join(PIN_KINDS)}."
        )
    values["on"] = f"{kind}:{name}"


def _derive_pin(values: Values) -> None:
    values["kind"] = (values["on"] or "").partition(":")[0] or None


def _check_observation(values: Values) -> None:
    if not any(values.get(tier) for tier in TIERS):
        raise MissingFieldError(
            "An observation needs --product, --suite or --test: where it was seen.", "product"
        )
    if values.get("position") is not None and not values.get("suite"):
        raise CuratorError("A position counts within a suite. Add --suite.")


def _derive_observation(values: Values) -> None:
    values["tier"] = next((tier for tier in reversed(TIERS) if values[tier]), "product")
    values["trust"] = round(max(0.0, min(values["trust"], 1.0)), 3)
    if not values["trust"] and values["status"] in LIVE:
        values["status"] = "deprecated"
    if values["trust"] < LEAST_TRUST:
        values["withheld"] = LOW_TRUST


def _derive_heuristic(values: Values) -> None:
    if values["confidence"] is not None and values["confidence"] <= 0.5:
        values["withheld"] = LOW_CONFIDENCE


RULE = Lane(
    "rule",
    "Rules",
    "learn",
    "A rule: what will still be true in a year.",
    (Field("category", LINE, "What it is about, such as testing."), *AUDIENCE),
    standing=True,
)
DECISION = Lane(
    "decision",
    "Decisions",
    "decide",
    "A decision: a choice that was made, and why.",
    (WHY._replace(required=True, help="Say why this was chosen."), *AUDIENCE),
    standing=True,
)
PREFERENCE = Lane(
    "preference",
    "Preferences",
    "prefer",
    "A preference: how a person likes things done.",
    (
        Field(
            "category",
            LINE,
            "What it is about.",
            choices=("code_style", "communication", "workflow", "custom"),
            default="custom",
        ),
        Field("user", LINE, "Whose preference it is."),
        Field("source", LINE, "How it is known.", choices=("stated", "inferred"), default="stated"),
        *AUDIENCE,
    ),
    standing=True,
)
ANTI_PATTERN = Lane(
    "anti-pattern",
    "Anti-patterns",
    "avoid",
    "An anti-pattern: what not to do, and what to do instead.",
    (
        WHY._replace(required=True, help="Say what goes wrong."),
        Field("instead", TEXT, "Say what to do in its place.", required=True),
        *AUDIENCE,
    ),
    standing=True,
)
FACT = Lane(
    "fact",
    "Facts",
    "remember",
    "A fact: worth finding, but need not be in every prompt.",
    (
        Field("domain", LINE, "The area that it belongs to."),
        Field("source", LINE, "Where it comes from."),
    ),
)
HEURISTIC = Lane(
    "heuristic",
    "Heuristics",
    "heuristic",
    "A heuristic: a strategy that tends to work.",
    (
        Field("condition", LINE, "When it applies."),
        Field("confidence", SHARE, "How often it works."),
        Field("evidence", WORDS),
    ),
    derive=_derive_heuristic,
)
OBSERVATION = Lane(
    "observation",
    "Observations",
    "observe",
    "An observation: how the product behaved in a test run.",
    (
        Field("product", LINE, "The product that it holds for.", indexed=True),
        Field("suite", LINE, "The suite that it holds for.", indexed=True),
        Field("position", WHOLE, "The place in that suite, from 0."),
        Field("test", LINE, "The test that it holds for.", indexed=True),
        Field("tier", indexed=True),
        Field("trust", SHARE, default=0.5),
        Field("confirmed_count", WHOLE, default=0),
        Field("contradicted_count", WHOLE, default=0),
        Field("last_confirmed", TIME),
    ),
    check=_check_observation,
    derive=_derive_observation,
)
COMMENT = Lane(
    "comment",
    "Comments",
    "comment",
    "A comment: context that belongs to one issue.",
    (
        Field("issue", LINE, "Name the issue.", required=True, positional=True, indexed=True),
        Field("kind", default="plain", indexed=True),
        Field("flag"),
    ),
    starts="active",
)
OUTCOME = Lane(
    "outcome",
    "Outcomes",
    "outcome",
    "An outcome: how a task went, and what was tried.",
    (
        Field(
            "success",
            FLAG,
            "Say whether it worked.",
            required=True,
            flag="--success/--failure",
            indexed=True,
        ),
        Field("strategy", TEXT, "The approach that was taken."),
        Field("task_type", LINE, "The kind of task, such as migration.", indexed=True),
        Field("agent", LINE, "The agent that did it."),
        Field("duration", DURATION, "How long it took: 90s, 45min, 2h."),
        Field("complexity", LINE, "How hard it was.", choices=("low", "medium", "high")),
        Field("error", TEXT, "What went wrong."),
        Field("feedback", TEXT, "What a person said of it."),
        Field("issue", LINE, "The issue that it belongs to.", indexed=True),
        Field("reason", TEXT),
        Field("supports", ID, indexed=True),
    ),
    starts="active",
    text_name="TASK",
)
PIN = Lane(
    "pin",
    "Pins",
    "pin",
    "A pin: guidance for the work at hand, gone when that ends.",
    (
        Field(
            "on",
            LINE._replace(metavar="KIND:NAME"),
            f"Give its scope as KIND:NAME; KIND is {', '.join(PIN_KINDS)}.",
            required=True,
            indexed=True,
        ),
        Field("until", DAY, "Its last day: 2026-12-31, 3d or 2w."),
        Field("entry", ID, indexed=True),
        Field("kind", indexed=True),
        Field("approved", FLAG, default=False),
    ),
    starts="active",
    check=_check_pin,
    derive=_derive_pin,
)
NOTE = Lane(
    "note",
    "Notes",
    "note",
    "A note: what an agent noticed, for a person to read.",
    (
        Field(
            "kind",
            LINE,
            "What sort of note it is.",
            choices=(*NOTE_KINDS, THREAD_UPDATE),
            default="learned",
            positional=True,
            indexed=True,
        ),
        Field("thread", ID, "The thread that it belongs to.", indexed=True),
    ),
    starts="active",
)
THREAD = Lane(
    "thread",
    "Threads",
    "thread",
    "A thread: work that goes on over several rounds.",
    (Field("notes", RECORDS), Field("last_activity", TIME, indexed=True)),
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

FIELDS = {
    field.name: field
    for fields in (KEPT_FIELDS, *(lane.all_fields for lane in LANES.values()))
    for field in fields
}
"""Every field by name. Lanes that share a name store the same type under it."""


def lane_named(name: str) -> Lane:
    """Find a lane in any letter case, singular or plural."""
    wanted = name.strip().lower().replace("_", "-").replace(" ", "-").removesuffix("s")
    if lane := LANES.get("anti-pattern" if wanted == "antipattern" else wanted):
        return lane
    raise CuratorError(f"Unknown lane '{one_line(name, 40)}'. Choose from {', '.join(LANES)}.")
