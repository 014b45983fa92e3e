"""Choosing what an agent is told for a task."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AGENTS, LANES, ON_RECORD, PIN_KINDS, STANDING, TIERS
from curator_tui.model.strings import estimate_tokens
from curator_tui.recall.prompt import bullet, prompt_block
from curator_tui.recall.search.engine import relevant
from curator_tui.store.slices import Slice
from curator_tui.store.workspace import Workspace

DEFAULT_TOP_K = 12
HALF_LIFE_DAYS = 30

_SERVED: dict[str, Sequence[object]] = {"withheld": [None]}
_OWN_WAY = (*STANDING, "outcome", "observation", "pin", "note", "thread")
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
    entry: Entry
    score: float
    why: str


class Recall(NamedTuple):
    picks: list[Pick]
    omitted: int = 0

    @property
    def entries(self) -> list[Entry]:
        return [pick.entry for pick in self.picks]

    @property
    def text(self) -> str:
        block = prompt_block(self.entries)
        if not self.omitted:
            return block
        noun = "entry" if self.omitted == 1 else "entries"
        return block + "\n" * bool(block) + f"({self.omitted} more {noun} did not fit.)\n"

    def public(self, *, explain: bool = False) -> dict[str, Any]:
        by_lane: dict[str, Any] = {lane: [] for lane in LANES}
        for entry, score, why in self.picks:
            reasons = {"score": round(score, 3), "explanation": why} if explain else {}
            by_lane[entry["lane"]].append(entry.public() | reasons)
        return by_lane | {"omitted": self.omitted}


def recall(
    workspace: Workspace, request: Request, wanted: Callable[[Entry], bool] = bool
) -> Recall:
    """Pins first, then the best `top_k` of the rest. `wanted` can veto an entry."""
    request = request._replace(thread=_thread_id(workspace, request.thread))
    pins = list(_pins(workspace, request))
    pinned = {pin.entry["entry"] for pin in pins}
    best: dict[str, Pick] = {}
    for entry, relevance, why in _candidates(workspace, request):
        if entry.id in pinned or not (_is_for(entry, request) and wanted(entry)):
            continue
        pick = _weighed(entry, relevance, why)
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
    today = times.today().isoformat()
    found = workspace.entries(Slice(["pin"], ["active"], {"on": scopes, **_SERVED}))
    # When not all of them fit, the approved and then the newest go first.
    for pin in sorted(found, key=lambda pin: (pin.is_verified, pin.rank), reverse=True):
        thread = workspace.get(request.thread) if pin["kind"] == "thread" else None
        source = workspace.get(pin["entry"]) if pin["entry"] else pin
        has_ended = (pin["until"] or today) < today or (thread and not thread.is_live)
        if source and source.is_live and not has_ended:
            shown = Entry(pin, text=source.text, why=pin["why"] or source["why"])
            yield Pick(shown, 1.0, f"pinned to {pin['on']}")


def _candidates(workspace: Workspace, request: Request) -> Iterator[tuple[Entry, float, str]]:
    standing = Slice(STANDING, ["active"], _SERVED)
    observed = [
        Slice(["observation"], having={tier: [name], "tier": [tier], **_SERVED})
        for tier in TIERS
        if (name := getattr(request, tier))
    ]
    most = request.top_k * 4 + 20
    if request.task.strip():
        found = Slice(_FOUND_BY_TASK)
        within = [standing, found, Slice(["outcome"], ON_RECORD), *observed]
        for hit in relevant(workspace, request.task, within, most):
            yield hit.entry, hit.score, f"matches {', '.join(hit.matched) or 'in meaning'}"
    else:
        for part in (*observed, standing._replace(oldest_first=True)):
            for entry in (e for store in workspace.stores for e in store.page(part, 0, most)):
                yield entry, _IN_SCOPE, "in scope" if part in observed else "always holds"
    if request.issue:
        of_issue = Slice(["comment", "outcome"], having={"issue": [request.issue], **_SERVED})
        for entry in workspace.entries(of_issue):
            yield entry, 1.0, f"on issue {request.issue}"
    if (thread := workspace.get(request.thread)) and not thread.get("withheld"):
        notes = Slice(["note"], having={"thread": [thread.id], **_SERVED})
        for entry in (thread, *workspace.entries(notes)[-_THREAD_NOTES:]):
            yield entry, 1.0, "in this thread"


def _is_for(entry: Entry, request: Request) -> bool:
    if entry.get("position") not in (None, request.position):
        return False
    providers = entry.get("providers")
    return not providers or request.agent not in AGENTS or request.agent in providers


def _weighed(entry: Entry, relevance: float, why: str) -> Pick:
    factors = {"relevance": relevance}
    for name in ("trust", "confidence"):
        if entry.get(name) is not None:
            factors[name] = entry[name]
    if not entry.is_verified:
        factors["unverified"] = _UNVERIFIED
    if entry["lane"] == "outcome":
        factors["age"] = 0.5 ** (max(times.days_since(entry["created"]), 0) / HALF_LIFE_DAYS)
    score = 1.0
    for factor in factors.values():
        score *= factor
    sums = " × ".join(f"{name} {factor:.2f}" for name, factor in factors.items())
    return Pick(entry, score, f"{why}; {sums}")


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
        if fits(text + bullet(pick.entry)) and fits(
            longer := Recall([*kept, pick], len(picks)).text
        ):
            kept.append(pick)
            text = longer
    return Recall(kept, len(picks) - len(kept))
