"""What a finished test run does to the observations, decided by fixed rules."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, parse_whole
from curator_tui.model.lane import Values
from curator_tui.model.lanes import OBSERVATION, TIERS, Observation
from curator_tui.model.names import WRITTEN
from curator_tui.model.strings import digest, fingerprint
from curator_tui.review.verdicts import confirm_in, contradict_in
from curator_tui.review.writes import read_values
from curator_tui.store.change import Change
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.store.workspace import Workspace
from curator_tui.text.secrets import refuse_secrets
from curator_tui.text.similarity.compare import compare
from curator_tui.text.similarity.topic import topic

_RESULTS = {
    **dict.fromkeys(("passed", "pass", "success", "ok", "true"), True),
    **dict.fromkeys(("failed", "fail", "failure", "error", "false"), False),
}
_TURNS = r"not|never|no|cannot|without|\w+n['’]t"
_ENDED = r"(?i)\b(?:no longer|any ?more|no more|(?:is|was) (?:not true|false|wrong)|not)\W*$"
_PLACE = (*TIERS, "position")


class RunDecision(NamedTuple):
    """What was done about one observation when a run finished, and why."""

    action: Literal["add", "update", "deprecate", "nothing"]
    id: str | None
    reason: str
    candidate: int | None = None
    """Its place in the list that was sent; None for what the failed step relied on."""


class Run(NamedTuple):
    """A test run's result, with the observations that it reports."""

    passed: bool
    failed_step: int | None
    candidates: list[Values]


def parse_run(given: object) -> Run:
    if not isinstance(given, dict):
        raise CuratorError('A run is a JSON object, such as {"result": "passed"}.')
    given = {key.lower(): value for key, value in given.items()}
    word = next((given[k] for k in ("result", "status", "passed", "success") if k in given), None)
    if (passed := _RESULTS.get(str(word).strip().lower())) is None:
        raise CuratorError('A run needs "result": "passed" or "failed".')
    step = given.get("failed_step")
    listed = given.get("observations", given.get("candidates")) or []
    if not isinstance(listed, list) or not all(isinstance(item, (dict, str)) for item in listed):
        raise CuratorError('"observations" must be a list of objects, each with a "text".')
    place = {key: given[key] for key in _PLACE if key in given}
    candidates = []
    for item in ({"text": item} if isinstance(item, str) else item for item in listed):
        own = {key: item[key] for key in (*_PLACE, "title", "why", "tags") if key in item}
        inherited = {} if own.keys() & set(TIERS) else place
        candidates.append(inherited | own | {"text": item.get("text", item.get("content"))})
    return Run(passed, None if step is None else parse_whole(step, "failed step"), candidates)


def _run_name(typed: str) -> str:
    refuse_secrets({"run": typed})
    if name := LINE.parse(typed, "run"):
        return str(name)
    raise CuratorError("The run's name is empty. Give the name that `recall --run` was given.")


def record_served(workspace: Workspace, run: str, step: int, entries: Sequence[Entry]) -> None:
    """Record which observations a step was given, so that they lose trust if it fails."""
    ids = [e.id for e in entries if isinstance(e, Observation) and e.scope == "project"]
    if ids:
        with workspace.change("project", "serve") as draft:
            draft.details.update(run=_run_name(run), step=step, served=ids)


def finish_run(
    workspace: Workspace, name: str, run: Run
) -> tuple[list[RunDecision], Change | None]:
    """The decisions, and the change that made them; None if the run was finished before."""
    name, store = _run_name(name), workspace.project
    with workspace.change("project", "run") as draft:
        for earlier in store.history.changes(verb="run", run=name):
            if not store.history.is_undone(earlier.id):
                return _recorded(earlier), None
        judge = _RunJudge(workspace, draft, name, run.passed)
        decisions = judge.blame(_relied_on(store, name, run))
        for number, candidate in enumerate(run.candidates):
            decisions += [d._replace(candidate=number) for d in judge.decide(candidate)]
        draft.details.update(
            run=name, passed=run.passed, decisions=[d._asdict() for d in decisions]
        )
    return decisions, draft.change


def _recorded(change: Change) -> list[RunDecision]:
    records = change.detail("decisions")
    try:
        return [RunDecision(**record) for record in records] if isinstance(records, list) else []
    except TypeError:
        return []


def _relied_on(store: Store, name: str, run: Run) -> list[str]:
    """The ids of the observations that the run's failed step was given."""
    records = (change.details or {} for change in store.history.changes(verb="serve", run=name))
    served = (
        r.get("served") for r in records if not run.passed and r.get("step") == run.failed_step
    )
    return sorted({str(entry_id) for ids in served if isinstance(ids, list) for entry_id in ids})


class _RunJudge:
    """Makes the decisions for one run, counting each observation once at most."""

    def __init__(self, workspace: Workspace, draft: Draft, run: str, passed: bool) -> None:
        self._workspace, self._draft, self._run, self._passed = workspace, draft, run, passed
        self._added: list[Entry] = []
        self._weighed: set[str] = set()

    def blame(self, served: Sequence[str]) -> list[RunDecision]:
        """Lower the trust in the observations that the failed step was given."""
        entries = filter(None, map(self._draft.get, served))
        live = (entry for entry in entries if entry.is_live and isinstance(entry, Observation))
        return [self._lower(entry, "The failed step relied on it") for entry in live]

    def _lower(self, entry: Entry, why: str) -> RunDecision:
        self._weighed.add(entry.id)
        contradict_in(self._draft, entry.id)
        return RunDecision("deprecate", entry.id, f"{why}; trust is now {self._trust(entry)}.")

    def _trust(self, entry: Entry) -> str:
        return f"{Observation.trust.of(self._draft[entry.id]):.2f}"

    def decide(self, candidate: Values) -> list[RunDecision]:
        try:
            values = read_values(self._workspace, OBSERVATION, candidate)
            OBSERVATION.require(values)
        except CuratorError as error:
            return [RunDecision("nothing", None, error.without_flags)]
        related = self._related(values)
        if known := next((entry for entry, check in related if check == "duplicate"), None):
            return [self._repeat(known, values)]
        opposed = [e for e, _ in related if e.is_live and e.id not in self._weighed]
        lowered = [self._lower(entry, "This run saw otherwise") for entry in opposed]
        reason = "It is new." if not lowered else "It takes the place of what it contradicts."
        return [*lowered, RunDecision("add", self._add(values), reason)]

    def _related(self, values: Values) -> list[tuple[Entry, str]]:
        """Observations of the same place that repeat or oppose the candidate, live ones first."""
        tier = next(tier for tier in reversed(TIERS) if values.get(tier))
        place = Slice(["observation"], WRITTEN, {tier: [values[tier]], "tier": [tier]})
        added = (entry for entry in self._added if entry.field(tier) == values[tier])
        text, found = str(values["text"]), []
        for entry in (*self._workspace.project.entries(place), *added):
            if Observation.position.of(entry) not in (None, values.get("position")):
                continue
            if fingerprint(entry.text) == fingerprint(text) or _adds_detail(text, entry.text):
                found.append((entry, "duplicate"))
            elif relation := compare(entry.text, text):
                found.append((entry, relation.check))
        return sorted(found, key=lambda pair: not pair[0].is_live)

    def _repeat(self, known: Entry, values: Values) -> RunDecision:
        if known.id in self._weighed:
            return RunDecision("nothing", known.id, "This run has counted it already.")
        if not known.is_live:
            return RunDecision("nothing", known.id, f"It is known, and {known.status}.")
        if not self._passed:
            return RunDecision(
                "nothing", known.id, "It is known, and a failed run confirms nothing."
            )
        self._weighed.add(known.id)
        confirm_in(self._draft, known.id)
        confirmed = f"Confirmed; trust is now {self._trust(known)}."
        if not _adds_detail(str(values["text"]), known.text):
            return RunDecision("update", known.id, confirmed)
        if known.is_proposed:
            self._draft.update(known.id, {"text": values["text"]})
            return RunDecision("update", known.id, f"Refined with more detail. {confirmed}")
        # What a person approved is reworded only by another approval.
        inherited = {"supersedes": known.id, "trust": Observation.trust.of(self._draft[known.id])}
        self._add(values | inherited)
        return RunDecision("update", known.id, f"A refined successor is proposed. {confirmed}")

    def _add(self, values: Values) -> str:
        entry_id = digest("run", self._run, *(str(values.get(key)) for key in ("text", *_PLACE)))
        if self._draft.get(entry_id):
            self._draft.update(entry_id, {"lane": "observation", "status": "proposed", **values})
        else:
            origin = {"source": "run", "run": self._run}
            self._draft.create(OBSERVATION, values | {"origin": origin}, entry_id)
        self._weighed.add(entry_id)
        self._added.append(self._draft[entry_id])
        return entry_id


def _adds_detail(new: str, old: str) -> bool:
    """Whether `new` is `old` with detail added, and nothing in it turned around."""
    if relation := compare(old, new):
        return relation.check == "duplicate" and topic(old) < topic(new)
    new_words, old_words = (
        [word.strip(".,;:!()") for word in text.casefold().split()] for text in (new, old)
    )
    rest = iter(new_words)
    holds_old = 3 <= len(old_words) < len(new_words) and all(word in rest for word in old_words)
    # Once all of the old words are said, "not lines" only narrows them.
    after = list(rest)
    added = set(new_words[: len(new_words) - len(after)]) - set(old_words)
    is_turned = any(re.fullmatch(_TURNS, word) for word in added) or re.search(_ENDED, new)
    return holds_old and not is_turned and len(new_words) <= 3 * len(old_words)
