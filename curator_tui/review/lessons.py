"""Outcomes that repeat become proposals: a heuristic, or an anti-pattern."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import ON_RECORD, WRITTEN
from curator_tui.model.links import latest
from curator_tui.model.strings import digest, one_line
from curator_tui.store.draft import Draft
from curator_tui.store.slices import Slice
from curator_tui.store.store import Store
from curator_tui.text.similarity.compare import same_strategy

GENERAL = "general"

_REMEMBERED = 200
"""How many earlier outcomes, and how many strategies, a new outcome is set against."""
_LESSONS = ("heuristic", "anti-pattern")


def learn_from(draft: Draft, store: Store, new_ids: Iterable[str]) -> None:
    """Weigh outcomes that the draft has just added, as part of the same change."""
    by_kind: dict[str, list[Entry]] = defaultdict(list)
    for outcome in map(draft.get, new_ids):
        if outcome and outcome["lane"] == "outcome" and _counts(outcome):
            by_kind[outcome.get("task_type", "") or GENERAL].append(outcome)
    # An import may bring lessons along with the outcomes that they came from.
    created = (
        key for key, edit in draft.edits.items() if edit.get("create", {}).get("lane") in _LESSONS
    )
    arriving = [draft[key] for key in created]
    for kind, outcomes in by_kind.items():
        _Kind(draft, store, kind, outcomes, arriving).learn()


def _counts(outcome: Entry) -> bool:
    known = outcome.get("success") is not None and not outcome.get("flagged")
    return known and outcome.status in ON_RECORD


def _strategy(entry: Entry) -> str:
    return str(entry.get("strategy") or entry.text)


class _Kind:
    """The outcomes of one kind of task."""

    def __init__(
        self, draft: Draft, store: Store, kind: str, new: Sequence[Entry], arriving: Sequence[Entry]
    ) -> None:
        self._draft, self._store, self._kind = draft, store, kind
        self._new = {outcome.id for outcome in new}
        kinds = {"task_type": [kind, None] if kind == GENERAL else [kind]}
        earlier = store.page(Slice(["outcome"], ON_RECORD, kinds), 0, _REMEMBERED)
        stored = (e for e in reversed(earlier) if _counts(e) and e.id not in self._new)
        self._outcomes = [*stored, *new]
        # A lesson that names no kind of task was written or imported, and may be about any.
        self._lessons = [
            *store.entries(Slice(_LESSONS, WRITTEN, {"task_type": [kind]})),
            *store.page(Slice(_LESSONS, WRITTEN, {"task_type": [None]}), 0, _REMEMBERED),
            *(lesson for lesson in arriving if lesson.get("task_type", kind) == kind),
        ]

    def learn(self) -> None:
        for alike in self._clusters():
            self._weigh(alike)
            failures = [outcome for outcome in alike if not outcome["success"]]
            enough = max(self._store.config.get("outcomes.failures", 2), 1)
            if len(failures) >= enough and len(failures) * 2 > len(alike):
                self._warn(failures)
        for lesson in self._lessons:
            if (
                lesson["lane"] == "anti-pattern"
                and lesson.status == "proposed"
                and lesson.get("evidence")
            ):
                self._offer_alternative(lesson.id)

    def _clusters(self) -> list[list[Entry]]:
        """Outcomes with one strategy, for each strategy that a new outcome has."""
        clusters: dict[str, list[Entry]] = {}
        leader_of: dict[str, str] = {}
        for outcome in sorted(self._outcomes, key=lambda outcome: outcome.id not in self._new):
            # Without a strategy, only a failure that repeats its error says anything.
            wording = outcome.get("strategy") or (not outcome["success"] and outcome.get("error"))
            if not wording:
                continue
            if wording not in leader_of:
                recent = list(clusters)[-_REMEMBERED:]
                leader_of[wording] = next((s for s in recent if same_strategy(s, wording)), wording)
            if leader_of[wording] in clusters or outcome.id in self._new:
                clusters.setdefault(leader_of[wording], []).append(outcome)
        order = {outcome.id: at for at, outcome in enumerate(self._outcomes)}
        return [sorted(alike, key=lambda outcome: order[outcome.id]) for alike in clusters.values()]

    def _known(self, lane: str, alike: Sequence[Entry]) -> list[Entry]:
        """Earlier lessons about this strategy, whatever their verdict, each as it now stands."""
        ids = {outcome.id for outcome in alike}
        named = {outcome.get("supports") for outcome in alike}
        found = (
            latest(lesson, self._draft.get)
            for lesson in self._lessons
            if lesson["lane"] == lane
            and (
                lesson.id in named
                or ids.intersection(lesson.get("evidence", ()))
                or same_strategy(_strategy(lesson), _strategy(alike[-1]))
            )
        )
        return list({lesson.id: lesson for lesson in found}.values())

    def _weigh(self, alike: Sequence[Entry]) -> None:
        successes = [outcome for outcome in alike if outcome["success"]]
        if known := self._known("heuristic", alike):
            keeper, *twins = sorted(known, key=lambda heuristic: heuristic.status == "proposed")
            heuristic_id = keeper.id
            for twin in twins:
                if twin.status == "proposed" and twin.get("task_type"):
                    self._draft.set(twin.id, status="superseded", superseded_by=heuristic_id)
        elif len(successes) >= self._needed(alike[-1]) and len(successes) * 2 > len(alike):
            condition = {} if self._kind == GENERAL else {"condition": f"A {self._kind} task"}
            heuristic_id = self._propose("heuristic", alike, _strategy(successes[-1]), condition)
        else:
            return
        for outcome in alike:
            current = self._draft.get(outcome.get("supports"))
            if current is None or current.status == "withdrawn":
                self._draft.set(outcome.id, supports=heuristic_id)

    def _needed(self, outcome: Entry) -> int:
        config = self._store.config
        by_agent: Values = config.get("outcomes.successes_by_agent", {})
        agent = outcome.get("agent") or outcome.get("actor") or self._draft.actor
        needed = by_agent.get(agent, config.get("outcomes.successes", 3))
        if type(needed) is not int or needed < 1:
            raise CuratorError(f"In {config.path}, a number of successes must be 1 or more.")
        return needed

    def _warn(self, failures: Sequence[Entry]) -> None:
        if self._new.isdisjoint(f.id for f in failures) or self._known("anti-pattern", failures):
            return
        errors = [outcome["error"] for outcome in failures if outcome.get("error")]
        why = f"It failed {len(failures)} times" + (
            f": {one_line(errors[-1], 300)}" if errors else "."
        )
        self._offer_alternative(
            self._propose("anti-pattern", failures, _strategy(failures[-1]), {"why": why})
        )

    def _offer_alternative(self, lesson_id: str) -> None:
        """Fill in what worked after the failures, once something has."""
        lesson = self._draft[lesson_id]
        failed: list[Entry] = []
        for outcome in () if lesson.get("instead") else self._outcomes:
            if outcome.id in lesson.get("evidence", ()):
                failed.append(outcome)
            elif failed and outcome["success"] and self._answers(outcome, failed):
                evidence = [*lesson["evidence"], outcome.id]
                self._draft.set(lesson_id, instead=outcome["strategy"], evidence=evidence)
                return

    def _answers(self, success: Entry, failures: Sequence[Entry]) -> bool:
        if not success.get("strategy") or same_strategy(
            success["strategy"], _strategy(failures[-1])
        ):
            return False
        # Tasks of no stated kind have to be the same task, or belong to the same issue.
        return self._kind != GENERAL or any(
            failure["issue"] == success.get("issue")
            if failure.get("issue")
            else same_strategy(failure.text, success.text)
            for failure in failures
        )

    def _propose(self, lane: str, evidence: Sequence[Entry], text: str, values: Values) -> str:
        """The id comes from the oldest outcome, so two branches propose the same entry."""
        entry_id = digest(lane, evidence[0].id)
        values = {"lane": lane, "status": "proposed", "text": text, "strategy": text, **values}
        values |= {"task_type": self._kind, "evidence": [outcome.id for outcome in evidence]}
        if (existing := self._draft.get(entry_id)) is None:
            self._draft.create(values, entry_id)
        elif existing.status == "withdrawn":
            self._draft.set(entry_id, **values)
        return entry_id
