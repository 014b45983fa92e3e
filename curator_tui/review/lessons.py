"""Outcomes that repeat become proposals: a heuristic, or an anti-pattern."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import ANTI_PATTERN, GENERAL, HEURISTIC, AntiPattern, Outcome
from curator_tui.model.links import latest
from curator_tui.model.names import ON_RECORD, WRITTEN, LaneName
from curator_tui.model.strings import digest, one_line
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice, Store
from curator_tui.text.similarity.compare import same_strategy

_REMEMBERED = 200
"""How many earlier outcomes, and how many strategies, a new outcome is set against."""
_LESSONS: tuple[LaneName, ...] = ("heuristic", "anti-pattern")


def learn_from(draft: Draft, store: Store) -> None:
    """Weigh the outcomes that the draft adds, as part of the same change."""
    by_kind: dict[str, list[Outcome]] = defaultdict(list)
    # Oldest first, so that "what worked later" means something.
    for outcome in sorted(_counted(draft.created("outcome")), key=lambda outcome: outcome.created):
        by_kind[outcome.task_type or GENERAL].append(outcome)
    # An import may bring lessons along with the outcomes that they came from.
    arriving = list(draft.created(*_LESSONS))
    for kind, outcomes in by_kind.items():
        _TaskType(draft, store, kind, outcomes, arriving).learn()


def _counted(entries: Iterable[Entry]) -> list[Outcome]:
    outcomes = (entry for entry in entries if isinstance(entry, Outcome))
    return [
        o for o in outcomes if o.success is not None and not o.flagged and o.status in ON_RECORD
    ]


def _strategy(entry: Entry) -> str:
    """The strategy of an outcome, or the one that a lesson was first formed from."""
    return Outcome.strategy.of(entry) or entry.text


class _TaskType:
    """Draws lessons from the outcomes of one kind of task."""

    def __init__(
        self,
        draft: Draft,
        store: Store,
        kind: str,
        new: Sequence[Outcome],
        arriving: Sequence[Entry],
    ) -> None:
        self._draft, self._store, self._kind = draft, store, kind
        self._new = {outcome.id for outcome in new}
        kinds = {"task_type": [kind, None] if kind == GENERAL else [kind]}
        earlier = store.page(Slice(["outcome"], ON_RECORD, kinds), 0, _REMEMBERED)
        stored = (e for e in _counted(reversed(earlier)) if e.id not in self._new)
        self._outcomes = [*stored, *new]
        # A lesson that names no kind of task was written or imported, and may be about any.
        self._lessons = [
            *store.entries(Slice(_LESSONS, WRITTEN, {"task_type": [kind]})),
            *store.page(Slice(_LESSONS, WRITTEN, {"task_type": [None]}), 0, _REMEMBERED),
            *(lesson for lesson in arriving if Outcome.task_type.of(lesson) in (None, kind)),
        ]

    def learn(self) -> None:
        for alike in self._clusters():
            self._weigh(alike)
            failures = [outcome for outcome in alike if not outcome.success]
            enough = max(self._store.settings.failures, 1)
            if len(failures) >= enough and len(failures) * 2 > len(alike):
                self._warn(failures)
        for lesson in self._lessons:
            if isinstance(lesson, AntiPattern) and lesson.is_proposed and lesson.evidence:
                self._offer_alternative(lesson.id)

    def _clusters(self) -> list[list[Outcome]]:
        """Outcomes with one strategy, for each strategy that a new outcome has."""
        clusters: dict[str, list[Outcome]] = {}
        leader_of: dict[str, str] = {}
        for outcome in sorted(self._outcomes, key=lambda outcome: outcome.id not in self._new):
            # Without a strategy, only a failure that repeats its error says anything.
            wording = outcome.strategy or (not outcome.success and outcome.error)
            if not wording:
                continue
            if wording not in leader_of:
                recent = list(clusters)[-_REMEMBERED:]
                leader_of[wording] = next((s for s in recent if same_strategy(s, wording)), wording)
            if leader_of[wording] in clusters or outcome.id in self._new:
                clusters.setdefault(leader_of[wording], []).append(outcome)
        order = {outcome.id: at for at, outcome in enumerate(self._outcomes)}
        return [sorted(alike, key=lambda outcome: order[outcome.id]) for alike in clusters.values()]

    def _known(self, lane: LaneName, alike: Sequence[Outcome]) -> list[Entry]:
        """Earlier lessons about this strategy, whatever their verdict, each as it now stands."""
        ids = {outcome.id for outcome in alike}
        named = {outcome.supports for outcome in alike}
        found = (
            latest(lesson, self._draft.get)
            for lesson in self._lessons
            if lesson.lane == lane
            and (
                lesson.id in named
                or ids.intersection(lesson.evidence)
                or same_strategy(_strategy(lesson), _strategy(alike[-1]))
            )
        )
        return list({lesson.id: lesson for lesson in found}.values())

    def _weigh(self, alike: Sequence[Outcome]) -> None:
        """Count these outcomes towards their heuristic, and propose one once there are enough."""
        successes = [outcome for outcome in alike if outcome.success]
        if known := self._known("heuristic", alike):
            keeper, *duplicates = sorted(known, key=lambda heuristic: heuristic.is_proposed)
            heuristic_id = keeper.id
            for duplicate in duplicates:
                if duplicate.is_proposed and Outcome.task_type.of(duplicate):
                    self._draft.set(duplicate.id, status="superseded", superseded_by=heuristic_id)
        elif len(successes) >= self._needed(alike[-1]) and len(successes) * 2 > len(alike):
            condition: Values = (
                {} if self._kind == GENERAL else {"condition": f"A {self._kind} task"}
            )
            heuristic_id = self._propose(HEURISTIC, alike, _strategy(successes[-1]), condition)
        else:
            return
        for outcome in alike:
            current = self._draft.get(outcome.supports)
            if current is None or current.status == "withdrawn":
                self._draft.set(outcome.id, supports=heuristic_id)

    def _needed(self, outcome: Outcome) -> int:
        settings = self._store.settings
        agent = outcome.agent or outcome.actor
        needed = settings.successes_by_agent.get(agent, settings.successes)
        if type(needed) is not int or needed < 1:
            raise CuratorError(f"In {settings.file}, a number of successes must be 1 or more.")
        return needed

    def _warn(self, failures: Sequence[Outcome]) -> None:
        """Propose an anti-pattern for these failures, unless there is one."""
        if self._new.isdisjoint(f.id for f in failures) or self._known("anti-pattern", failures):
            return
        errors = [outcome.error for outcome in failures if outcome.error]
        why = f"It failed {len(failures)} times" + (
            f": {one_line(errors[-1], 300)}" if errors else "."
        )
        self._offer_alternative(
            self._propose(ANTI_PATTERN, failures, _strategy(failures[-1]), {"why": why})
        )

    def _offer_alternative(self, lesson_id: str) -> None:
        """Fill in what worked after the failures, once something has."""
        lesson = self._draft[lesson_id]
        failed: list[Outcome] = []
        for outcome in () if AntiPattern.instead.of(lesson) else self._outcomes:
            if outcome.id in lesson.evidence:
                failed.append(outcome)
            elif failed and outcome.success and self._answers(outcome, failed):
                evidence = [*lesson.evidence, outcome.id]
                self._draft.update(lesson_id, {"instead": outcome.strategy, "evidence": evidence})
                return

    def _answers(self, success: Outcome, failures: Sequence[Outcome]) -> bool:
        """Whether a success shows another way to do what failed."""
        if not success.strategy or same_strategy(success.strategy, _strategy(failures[-1])):
            return False
        # Tasks of no stated kind have to be the same task, or belong to the same issue.
        return self._kind != GENERAL or any(
            failure.issue == success.issue
            if failure.issue
            else same_strategy(failure.text, success.text)
            for failure in failures
        )

    def _propose(self, lane: Lane, evidence: Sequence[Outcome], text: str, values: Values) -> str:
        """Propose a lesson. Its id comes from the oldest outcome, so two branches propose the same
        one.
        """
        entry_id = digest(lane.name, evidence[0].id)
        values = {"text": text, "strategy": text, **values}
        values |= {"task_type": self._kind, "evidence": [outcome.id for outcome in evidence]}
        if (existing := self._draft.get(entry_id)) is None:
            self._draft.create(lane, values, entry_id)
        elif existing.status == "withdrawn":
            self._draft.update(entry_id, values | {"lane": lane.name, "status": "proposed"})
        return entry_id
