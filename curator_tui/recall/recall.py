"""Choosing what an agent is told for a task."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from curator_tui.model import times, visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import (
    LANES,
    PIN_KINDS,
    STANDING,
    TIERS,
    Observation,
    Outcome,
    Pin,
    reliability,
)
from curator_tui.model.names import LIVE, LaneName
from curator_tui.model.strings import estimate_tokens
from curator_tui.model.visibility import Visible
from curator_tui.recall.search.engine import relevant
from curator_tui.recall.wording import as_json, bullet, prompt_block
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

DEFAULT_TOP_K = 12
HALF_LIFE_DAYS = 30

_OWN_WAY: tuple[LaneName, ...] = (*STANDING, "outcome", "observation", "pin", "note", "thread")
_FOUND_BY_TASK = [name for name in LANES if name not in _OWN_WAY]
_UNVERIFIED = 0.8
_IN_SCOPE = 0.5
"""The relevance of what belongs to the issue or thread at hand, whatever its words."""
_THREAD_NOTES = 6


class Request(NamedTuple):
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


class Pick(NamedTuple):
    visible: Visible
    score: float
    why: str

    @property
    def entry(self) -> Entry:
        return self.visible.entry


class Recall(NamedTuple):
    picks: list[Pick]
    omitted: int = 0

    @property
    def entries(self) -> list[Entry]:
        return [pick.entry for pick in self.picks]

    @property
    def text(self) -> str:
        block = prompt_block(pick.visible for pick in self.picks)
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


def recall(
    workspace: Workspace, request: Request, wanted: Callable[[Entry], bool] = bool
) -> Recall:
    """Pins first, then the best `top_k` of the rest. `wanted` can veto an entry."""
    request = request._replace(thread=_thread_id(workspace, request.thread))
    pins = list(_pins(workspace, request))
    pinned = {pin.visible.content.id for pin in pins}
    best: dict[str, Pick] = {}
    for entry, relevance, why in _candidates(workspace, request):
        visible = visibility.served(entry, workspace.get, request.agent)
        in_position = Observation.position.of(entry) in (None, request.position)
        if entry.id in pinned or not (visible and in_position and wanted(entry)):
            continue
        pick = _weighed(visible, relevance, why)
        if entry.id not in best or pick.score > best[entry.id].score:
            best[entry.id] = pick
    ranked = sorted(best.values(), key=lambda pick: -pick.score)
    return fitted([*pins, *ranked[: request.top_k]], request)


def pins_only(workspace: Workspace, request: Request) -> Recall:
    return fitted(list(_pins(workspace, request)), request)


def _thread_id(workspace: Workspace, typed: str | None) -> str | None:
    """A pin may name another tool's thread, which is then taken as it is."""
    if typed and workspace.count(Slice(["pin"], having={"on": [f"thread:{typed}"]})):
        return typed
    return typed and workspace.find_thread(typed).id


def _pins(workspace: Workspace, request: Request) -> Iterator[Pick]:
    names = {**request._asdict(), "branch": workspace.branch}
    scopes = [f"{kind}:{names[kind]}" for kind in PIN_KINDS if names[kind]]
    found = workspace.of_lane(Pin, _servable("pin", on=scopes))
    # When not all of them fit, the approved and then the newest go first.
    for pin in sorted(found, key=lambda pin: (pin.is_verified, pin.rank), reverse=True):
        if visible := visibility.served(pin, workspace.get, request.agent):
            yield Pick(visible, 1.0, f"pinned to {pin.on}")


def _servable(*lanes: LaneName, **having: Sequence[object]) -> Slice:
    """Narrows the search to what may be served. `visibility.served` has the last word."""
    return Slice(lanes, visibility.served_statuses(lanes[0]), {"withheld": [None], **having})


def _candidates(workspace: Workspace, request: Request) -> Iterator[tuple[Entry, float, str]]:
    standing = _servable(*STANDING)
    observed = [
        _servable("observation", tier=[tier], **{tier: [name]})
        for tier in TIERS
        if (name := getattr(request, tier))
    ]
    most = request.top_k * 4 + 20
    if request.task.strip():
        within = [standing, _servable(*_FOUND_BY_TASK), _servable("outcome"), *observed]
        for hit in relevant(workspace, request.task, within, most):
            yield hit.entry, hit.score, f"matches {', '.join(hit.matched) or 'in meaning'}"
    else:
        for part in (*observed, standing._replace(oldest_first=True)):
            for entry in (e for store in workspace.stores for e in store.page(part, 0, most)):
                yield entry, _IN_SCOPE, "in scope" if part in observed else "always holds"
    if request.issue:
        of_issue = _servable("comment", "outcome", issue=[request.issue])
        for entry in workspace.entries(of_issue):
            yield entry, 1.0, f"on issue {request.issue}"
    if (thread := workspace.get(request.thread)) and not thread.withheld:
        notes = _servable("note", thread=[thread.id])._replace(statuses=LIVE)
        for entry in (thread, *workspace.entries(notes)[-_THREAD_NOTES:]):
            yield entry, 1.0, "in this thread"


def _weighed(visible: Visible, relevance: float, why: str) -> Pick:
    entry, factors = visible.entry, {"relevance": relevance}
    if measure := reliability(entry):
        factors[measure[0]] = measure[1]
    if not entry.is_verified:
        factors["unverified"] = _UNVERIFIED
    if isinstance(entry, Outcome):
        factors["age"] = 0.5 ** (max(times.days_since(entry.created), 0) / HALF_LIFE_DAYS)
    sums = " × ".join(f"{name} {factor:.2f}" for name, factor in factors.items())
    return Pick(visible, math.prod(factors.values()), f"{why}; {sums}")


def fitted(picks: Sequence[Pick], request: Request) -> Recall:
    """Whole entries, best first, for as long as the block stays within its limits."""

    def fits(text: str) -> bool:
        # Hooks count in UTF-16 units, as they are written in JavaScript.
        short = (
            request.characters is None or len(text.encode("utf-16-le")) <= 2 * request.characters
        )
        return short and (request.budget is None or estimate_tokens(text) <= request.budget)

    if fits((whole := Recall(list(picks))).text):
        return whole
    kept: list[Pick] = []
    text = Recall([], len(picks)).text
    for pick in picks:
        # The first test is cheap and rules out most; the second counts new headings too.
        if fits(text + bullet(pick.visible)) and fits(
            longer := Recall([*kept, pick], len(picks)).text
        ):
            kept.append(pick)
            text = longer
    return Recall(kept, len(picks) - len(kept))
