"""Choosing what an agent is told for a task.

`recall` answers an agent that asks. `for_prompt` and `always_served` are for the hook, which offers
less, as nobody asked.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from curator_tui.model import times, visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import (
    GENERAL,
    KNOWLEDGE,
    LANES,
    PIN_KINDS,
    STANDING,
    TIERS,
    Observation,
    Outcome,
    Pin,
    Preference,
    learned_by,
    reliability,
)
from curator_tui.model.links import latest
from curator_tui.model.names import LIVE, LaneName
from curator_tui.model.signatures import agent_name, signature_of
from curator_tui.model.strings import estimate_tokens
from curator_tui.model.visibility import Visible
from curator_tui.recall.already_loaded import HandEdited
from curator_tui.recall.search.engine import relevant
from curator_tui.recall.wording import as_json, bullet, prompt_block, with_square_fence
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace

DEFAULT_TOP_K = 12
_HALF_LIFE_DAYS = 30

_SOUGHT_SEPARATELY: tuple[LaneName, ...] = (
    *STANDING,
    "outcome",
    "observation",
    "pin",
    "note",
    "thread",
)
_PLAIN_LANES = [name for name in LANES if name not in _SOUGHT_SEPARATELY]
"""The lanes that need no rule of their own: any live entry of theirs may match a task."""
_EXPERIENCE = ("outcome", "heuristic")
_UNVERIFIED = 0.8
"""What is left of the score of an entry that no person has approved."""
_IN_SCOPE = 0.5
"""The relevance that standing entries and observations get when there is no task to match."""
_THREAD_NOTES = 6
_MOST_UNASKED = 5
_TOKENS_UNASKED = 600
"""The best match is given whatever its size. Others are added up to this many tokens."""


class RecallRequest(NamedTuple):
    """A task, the scope in which an agent works on it, and the limits of the answer."""

    task: str = ""
    thread: str | None = None
    issue: str | None = None
    agent: str | None = None
    session: str | None = None
    product: str | None = None
    suite: str | None = None
    position: int | None = None
    test: str | None = None
    top_k: int = DEFAULT_TOP_K
    budget: int | None = None
    """In tokens, for the whole block."""
    characters: int | None = None
    escapes_tags: bool = False
    """Whether the agent escapes angle brackets in what it is given."""
    user: str | None = None
    own: bool = False
    """Whether to leave out the outcomes and heuristics of other agents."""


class Pick(NamedTuple):
    """An entry that was chosen, with its score and the explanation of that."""

    visible: Visible
    score: float
    why: str

    @property
    def entry(self) -> Entry:
        return self.visible.entry


class Recall(NamedTuple):
    """What an agent is told: `text` for a prompt, or `to_dict()` for a program."""

    picks: list[Pick]
    omitted: int = 0
    """How many more entries did not fit."""
    square_fence: bool = False
    """Whether the evidence is fenced with square brackets, and not with tags."""

    @property
    def entries(self) -> list[Entry]:
        return [pick.entry for pick in self.picks]

    @property
    def text(self) -> str:
        block = prompt_block(pick.visible for pick in self.picks)
        if self.square_fence:
            block = with_square_fence(block)
        if not self.omitted:
            return block
        noun = "entry" if self.omitted == 1 else "entries"
        left_out = f"({self.omitted} more {noun} did not fit.)\n"
        return f"{block}\n{left_out}" if block else left_out

    def to_dict(self, *, explain: bool = False) -> dict[str, object]:
        by_lane: dict[str, list[object]] = {lane: [] for lane in LANES}
        for visible, score, why in self.picks:
            reasons = {"score": round(score, 3), "explanation": why} if explain else {}
            by_lane[visible.entry.lane].append(as_json(visible) | reasons)
        return {**by_lane, "omitted": self.omitted}


Candidate = tuple[Entry, float, str]
"""An entry, its relevance, and the reason for that."""


def recall(workspace: Workspace, request: RecallRequest) -> Recall:
    """Pins first, then the best `top_k` of the rest."""
    pinned = pins(workspace, request)
    candidates = [*_for_task(workspace, request), *_in_scope(workspace, request)]
    ranked = _ranked(workspace, request, candidates, pinned)
    return within_limits(
        [*pinned, *islice(_without_hand_edited(workspace, ranked), request.top_k)], request
    )


def for_prompt(
    workspace: Workspace, request: RecallRequest, wanted: Callable[[Entry], bool]
) -> list[Pick]:
    """What the hook offers for a prompt: what always holds, the scope's entries, strong matches.

    `wanted` sifts the matches before the best few are taken.
    """
    picks = always_served(workspace, request)
    picks += _ranked(workspace, request, _in_scope(workspace, request), picks)[: request.top_k]
    matches = _ranked(workspace, request, _for_task(workspace, request, strict=True), picks)
    tokens = 0
    new = (pick for pick in matches if wanted(pick.entry))
    for pick in islice(_without_hand_edited(workspace, new), _MOST_UNASKED):
        size = estimate_tokens(bullet(pick.visible))
        if not tokens or tokens + size <= _TOKENS_UNASKED:
            picks.append(pick)
            tokens += size
    return picks


def _without_hand_edited(workspace: Workspace, picks: Iterable[Pick]) -> Iterator[Pick]:
    """The picks, without the entries that a hand edit has since changed in their file."""
    edited = HandEdited(workspace)
    return (pick for pick in picks if pick.entry not in edited)


def always_served(workspace: Workspace, request: RecallRequest) -> list[Pick]:
    """What is served whatever the task: the pins, and the private entries that have no paths.

    Only standing ones count, which would be in every prompt if private entries were rendered.
    """
    picks = pins(workspace, request)
    private = workspace.private.entries(_servable(*STANDING)) if workspace.private.exists else []
    holding = ((entry, 1.0, "always holds") for entry in private if not entry.paths)
    return picks + _ranked(workspace, request, holding, picks)


def _ranked(
    workspace: Workspace,
    request: RecallRequest,
    candidates: Iterable[Candidate],
    taken: Sequence[Pick],
) -> list[Pick]:
    """The candidates that the agent may see and that are not `taken` already, best first."""
    left_out = {pick.visible.content.id for pick in taken}
    best: dict[str, Pick] = {}
    for entry, relevance, why in candidates:
        visible = visibility.served(entry, workspace.get, request.agent)
        in_position = Observation.position.of(entry) in (None, request.position)
        if (
            entry.id in left_out
            or not (visible and in_position)
            or _is_someone_elses(entry, request)
        ):
            continue
        pick = _weighed(visible, relevance, why)
        if entry.id not in best or pick.score > best[entry.id].score:
            best[entry.id] = pick
    ranked = sorted(best.values(), key=lambda pick: -pick.score)
    return _with_own_first(ranked, agent_name(request.agent)) if request.agent else ranked


def _is_someone_elses(entry: Entry, request: RecallRequest) -> bool:
    """Whether it is another user's preference or, with `own`, what other agents learned."""
    if isinstance(entry, Preference) and entry.user and request.user:
        return entry.user.casefold() != request.user.strip().casefold()
    learners = learned_by(entry) if request.own else ()
    return bool(learners) and agent_name(request.agent or "") not in learners


def _with_own_first(ranked: Sequence[Pick], agent: str) -> list[Pick]:
    """An agent's own outcomes and heuristics take the best of the places that those lanes have."""
    learned = (pick for pick in ranked if pick.entry.lane in _EXPERIENCE)
    in_order = iter(sorted(learned, key=lambda pick: agent not in learned_by(pick.entry)))
    return [next(in_order) if pick.entry.lane in _EXPERIENCE else pick for pick in ranked]


def lessons_from(workspace: Workspace, entries: Sequence[Entry]) -> dict[str, Entry]:
    """By an outcome's id, the approved heuristic or anti-pattern that was drawn from it."""
    outcomes = [entry for entry in entries if isinstance(entry, Outcome)]
    if not outcomes:
        return {}
    kinds = [*{outcome.task_type or GENERAL for outcome in outcomes}]
    formed = workspace.entries(Slice(KNOWLEDGE, ["active"], {"task_type": kinds}))
    sources = {source: entry for entry in (*formed, *entries) for source in entry.evidence}
    # An anti-pattern lists only its first failures. Later ones have the same strategy.
    by_strategy = {(Outcome.task_type.of(e), Outcome.strategy.of(e)): e for e in formed}
    found = {}
    for outcome in outcomes:
        supported = workspace.get(outcome.supports)
        approach = (outcome.task_type or GENERAL, outcome.strategy)
        alike = by_strategy.get(approach) if outcome.strategy and not outcome.success else None
        drawn = (alike, supported and latest(supported, workspace.get), sources.get(outcome.id))
        for lesson in drawn:
            if lesson and lesson.is_active and visibility.served(lesson, workspace.get):
                found[outcome.id] = lesson
    return found


def _thread_id(workspace: Workspace, typed: str | None) -> str | None:
    """The full id of a thread. A name that a pin uses is kept, as it may be another tool's."""
    if typed and workspace.count(Slice(["pin"], having={"on": [f"thread:{typed}"]})):
        return typed
    return typed and workspace.find_thread(typed).id


def pins(workspace: Workspace, request: RecallRequest) -> list[Pick]:
    """The pins on the request's scopes and on the current branch."""
    thread = _thread_id(workspace, request.thread)
    names = {**request._asdict(), "branch": workspace.branch, "thread": thread}
    scopes = [f"{kind}:{names[kind]}" for kind in PIN_KINDS if names[kind]]
    if signature := signature_of(request.agent):
        scopes += [f"agent:{signature.agent}", f"agent:{signature.actor}"]
    found = workspace.of_lane(Pin, _servable("pin", on=scopes))

    @cache
    def closed(issue: str) -> bool:
        from curator_tui.review.issues import is_closed  # Few prompts have a pin on an issue.

        return is_closed(workspace, issue)

    # When not all of them fit, the approved and then the newest go first.
    return [
        Pick(visible, 1.0, f"pinned to {pin.on}")
        for pin in sorted(found, key=lambda pin: (pin.is_verified, pin.rank), reverse=True)
        if (visible := visibility.served(pin, workspace.get, request.agent, closed))
    ]


def _servable(*lanes: LaneName, **having: Sequence[object]) -> Slice:
    """Narrows the search to what may be served. `visibility.served` has the last word."""
    return Slice(lanes, visibility.served_statuses(lanes[0]), {"withheld": [None], **having})


def _for_task(
    workspace: Workspace, request: RecallRequest, *, strict: bool = False
) -> Iterator[Candidate]:
    """What matches the task, or with no task the standing entries and the scope's observations."""
    standing = _servable(*STANDING)
    observed = [
        _servable("observation", tier=[tier], **{tier: [name]})
        for tier in TIERS
        if (name := getattr(request, tier))
    ]
    # More are fetched than are wanted, as weighing and sifting change the order.
    most = _MOST_UNASKED * 6 if strict else request.top_k * 4 + 20
    most *= 10 if request.own or request.user else 1
    if request.task.strip():
        within = [standing, _servable(*_PLAIN_LANES), _servable("outcome"), *observed]
        hits = relevant(workspace, request.task, within, most, strict=strict)
        lessons = lessons_from(workspace, [hit.entry for hit in hits])
        for hit in hits:
            why = f"matches {', '.join(hit.matched) or 'in meaning'}"
            if lesson := lessons.get(hit.entry.id):
                yield lesson, hit.score, f"its evidence {why}"
            elif not visibility.is_outdated(hit.entry):
                yield hit.entry, hit.score, why
    else:
        for part in (*observed, standing._replace(oldest_first=True)):
            for entry in (e for store in workspace.stores for e in store.page(part, 0, most)):
                yield entry, _IN_SCOPE, "in scope" if part in observed else "always holds"


def _in_scope(workspace: Workspace, request: RecallRequest) -> Iterator[Candidate]:
    """What belongs to the issue or the thread at hand, whatever its words."""
    if request.issue:
        of_issue = _servable("comment", "outcome", issue=[request.issue])
        for entry in workspace.entries(of_issue):
            yield entry, 1.0, f"on issue {request.issue}"
    thread = workspace.get(_thread_id(workspace, request.thread))
    if thread and not thread.withheld:
        notes = _servable("note", thread=[thread.id])._replace(statuses=LIVE)
        for entry in (thread, *workspace.entries(notes)[-_THREAD_NOTES:]):
            yield entry, 1.0, "in this thread"


def _weighed(visible: Visible, relevance: float, why: str) -> Pick:
    """The score is the relevance, lowered for low trust, lack of approval and age."""
    entry, factors = visible.entry, {"relevance": relevance}
    if measure := reliability(entry):
        factors[measure[0]] = measure[1]
    if not entry.is_verified:
        factors["unverified"] = _UNVERIFIED
    if isinstance(entry, Outcome):
        factors["age"] = 0.5 ** (max(times.days_since(entry.created), 0) / _HALF_LIFE_DAYS)
    sums = " × ".join(f"{name} {factor:.2f}" for name, factor in factors.items())
    return Pick(visible, math.prod(factors.values()), f"{why}; {sums}")


def within_limits(picks: Sequence[Pick], request: RecallRequest) -> Recall:
    """As many of the picks as the request's limits allow: whole entries, best first."""

    def fits(text: str) -> bool:
        # Agents that are written in JavaScript count characters in UTF-16 units.
        length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
        short = request.characters is None or length <= request.characters
        return short and (request.budget is None or estimate_tokens(text) <= request.budget)

    square = request.escapes_tags
    if fits((whole := Recall(list(picks), 0, square)).text):
        return whole
    kept: list[Pick] = []
    text = Recall([], len(picks)).text
    for pick in picks:
        # The first test is cheap and rules out most; the second counts new headings too.
        if fits(text + bullet(pick.visible)) and fits(
            longer := Recall([*kept, pick], len(picks), square).text
        ):
            kept.append(pick)
            text = longer
    return Recall(kept, len(picks) - len(kept), square)
