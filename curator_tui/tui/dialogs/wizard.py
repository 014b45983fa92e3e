"""The bootstrap wizard. Nothing is written until its diff is confirmed."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from curator_tui.api import Curator
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.bootstrap.adopt import Adoption
from curator_tui.instructions.bootstrap.survey import (
    FoundFile,
    FoundSection,
    Side,
    Survey,
    Unit,
    near_duplicates,
)
from curator_tui.instructions.render import preview
from curator_tui.model.lanes import FACT, LANES, STANDING
from curator_tui.model.names import LaneName
from curator_tui.model.strings import plural
from curator_tui.review.receipts import Changes
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import dialog_bindings, keys_of
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.choices import lane_menu
from curator_tui.tui.dialogs.pages import Dialog, Page, Pair, PairSide
from curator_tui.tui.dialogs.render import plan_view
from curator_tui.tui.widgets import KeyBar, MessageLine, Row, RowList, TextPane

_LANES = (*(LANES[name] for name in STANDING), FACT)
_PREVIEWED_UNITS = 40
_TEAM = {
    False: "Edits that your team commits to these files will wait in your inbox.",
    True: "Edits that your team commits will count as approved on the default branch.",
}


class Adopted(NamedTuple):
    """The wizard's answer: what it did, in words and as changes to undo."""

    message: str
    changes: Changes


class _WizardRow(NamedTuple):
    """A row: one section, or a whole file."""

    file: FoundFile
    section: FoundSection | None
    units: list[Unit]


class Wizard(Dialog[Adopted]):
    """The dialog in which a person chooses which sections of the files to adopt."""

    KEYS = "Bootstrap"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(self, controller: Controller, survey: Survey, *, share: bool = False) -> None:
        super().__init__()
        self._controller, self._survey, self._share = controller, survey, share
        self._trusts_team = controller.workspace.project.settings.committed_edits == "accept"
        self._choices: list[_WizardRow] = []
        for file in survey.files:
            if sections := file.sections():
                self._choices.append(_WizardRow(file, None, [u for s in sections for u in s.units]))
                self._choices += [_WizardRow(file, section, section.units) for section in sections]
        self._may_drop = self._chosen()
        self._intro = Static(id="intro")
        self._list = RowList(id="rows", on_move=self._describe)
        self._detail = TextPane(id="detail")
        self._key_bar = KeyBar()

    def compose(self) -> ComposeResult:
        yield self._intro
        with Container(id="panes"):
            yield from (self._list, self._detail)
        yield from (MessageLine(), self._key_bar)

    def on_mount(self) -> None:
        self._draw()

    def _draw(self) -> None:
        units = [unit for _, unit in self._survey.offered()]
        audience = "every agent will get them" if self._share else "each stays in its own file"
        self._list.border_title = f"Sections · {audience}"
        counts = f"{sum(unit.accepted for unit in units):,} of {plural(len(units), 'entry')}"
        self._intro.update(
            text.literal("Bootstrap  ", "bold")
            + text.literal(f"Adopt {counts}? Nothing is written yet.")
            + text.literal(f"\n{_TEAM[self._trusts_team]}" if self._is_project else "", text.MUTED)
        )
        self._list.show(len(self._choices), self._row)
        sharing = "keep in place" if self._share else "share all"
        self._key_bar.show(
            [
                ("choose", "see the diff"),
                ("mark", "tick"),
                ("move", "lane"),
                ("share_all", sharing),
                *[("trust_team", "team's edits")] * self._is_project,
            ],
            [("cancel", "cancel"), ("help", "help")],
        )
        self._describe()

    def _row(self, index: int) -> Row:
        file, section, units = self._choices[index]
        taken = Counter(unit.lane for unit in units if unit.accepted)
        box = "[x] " if taken.total() == len(units) else "[-] " if taken else "[ ] "
        if section is None:
            return Row([(box, "accent"), (file.name, "heading")], plural(len(units), "entry"))
        lane = "entry" if len(taken) > 1 else next(iter(taken), None)
        cells = [("  " + box, "accent"), (section.title, "plain" if taken else "muted")]
        return Row(cells, plural(len(units), lane) if lane else "skipped")

    def _describe(self) -> None:
        file, section, units = self._choices[self._list.cursor]
        notices = self._survey.notices if section is None else ()
        rows = [text.literal(f"! {notice}\n", text.WARN) for notice in notices]
        for unit in units[:_PREVIEWED_UNITS]:
            fate = f"{unit.lane}" if unit.accepted else "skipped: stays as it is"
            if unit.accepted and unit.lane == FACT.name:
                fate += ": leaves the file, and is found by search"
            rows += [
                text.literal(fate, text.ACCENT),
                markdown.styled(unit.text[:2000]),
                Content(""),
            ]
        if len(units) > _PREVIEWED_UNITS:
            rows.append(text.literal(f"and {len(units) - _PREVIEWED_UNITS:,} more", text.MUTED))
        self._detail.show(text.lines(rows), section.title if section else file.name)

    def action_mark(self) -> None:
        self._accept(not all(unit.accepted for unit in self._choices[self._list.cursor].units))

    def action_approve(self) -> None:
        self._accept(True)
        self._list.action_go("down")

    def action_reject(self) -> None:
        self._accept(False)
        self._list.action_go("down")

    def on_row_list_chosen(self) -> None:
        self.action_mark()

    def _accept(self, accepted: bool) -> None:
        for unit in self._choices[self._list.cursor].units:
            unit.accepted = accepted
        self._draw()

    def action_move(self) -> None:
        def chosen(index: int | None) -> None:
            if index is not None:
                for unit in self._choices[self._list.cursor].units:
                    unit.lane, unit.accepted = _LANES[index].name, True
                self._draw()

        self.app.push_screen(lane_menu("File this section under", _LANES), chosen)

    def _chosen(self) -> list[tuple[bool, LaneName | None]]:
        return [(unit.accepted, unit.lane) for _, unit in self._survey.offered()]

    def may_close(self) -> bool:
        if self._chosen() == self._may_drop:
            return True
        self._may_drop = self._chosen()
        self.say("Press that again to drop your choices.")
        return False

    def action_share_all(self) -> None:
        self._share = not self._share
        self._draw()

    def action_trust_team(self) -> None:
        self._trusts_team = not self._trusts_team
        self._draw()

    @property
    def _is_project(self) -> bool:
        return self._survey.disk.is_project

    def refuse(self, error: CuratorError | OSError) -> None:
        keys = keys_of(self)
        again = f"{keys['cancel']}, then {keys['bootstrap']}, starts afresh."
        self.say(f"{explain(error)} {again}", text.BAD)

    def action_choose(self) -> None:
        if self._controller.holds_keys or not self.is_active:
            return
        if self._share:
            job = Job(lambda _: near_duplicates(self._survey), self._ask)
            self._controller.write(job, self.refuse)
        else:
            self._preview({})

    def _ask(self, pairs: Sequence[tuple[Side, Side]]) -> None:
        def chosen(kept: dict[int, int]) -> None:
            keys = {at: [side.unit.key for side in pairs[at]] for at in kept}
            self._preview({keys[at][1 - side]: keys[at][side] for at, side in kept.items()})

        shown = [
            (PairSide(a.file.name, a.unit.text), PairSide(b.file.name, b.unit.text))
            for a, b in pairs
        ]
        choose_sides(self._controller, shown, "Which is shared?", chosen)

    def _preview(self, merges: dict[str, str]) -> None:
        def look(curator: Curator) -> tuple[Adoption, Content]:
            adoption = curator.files.plan_adoption(self._survey, share=self._share, merges=merges)
            plan = adoption.plan
            plan.warnings += self._survey.notices
            plan.warnings += [_TEAM[True]] * (self._trusts_team and self._is_project)
            return adoption, plan_view(plan, preview.warnings(plan), preview.newly_seen(plan))

        def confirm(found: tuple[Adoption, Content]) -> None:
            page = Page("What bootstrap will change", found[1], {"write": "adopt"})
            self._controller.ask(page, lambda _: self._adopt(found[0]))

        self._controller.write(Job(look, confirm), self.refuse)

    def _adopt(self, adoption: Adoption) -> None:
        def work(curator: Curator) -> Adopted:
            changes = curator.files.adopt(adoption).changes
            if self._is_project:
                curator.upkeep.set_committed_edits("accept" if self._trusts_team else "review")
            return Adopted(f"Adopted {plural(adoption.adopted, 'entry')}.", changes)

        self._controller.write(Job(work, self.dismiss), self.refuse)


def choose_sides(
    controller: Controller,
    pairs: Sequence[tuple[PairSide, PairSide]],
    question: str,
    then: Callable[[dict[int, int]], object],
) -> None:
    """Show near-duplicates one pair after another.

    `then` is given the side that was kept, 0 or 1, by the index of each pair where one was.
    """
    kept: dict[int, int] = {}

    def ask(at: int) -> None:
        if at == len(pairs):
            then(kept)
            return
        intro = f"These say nearly the same ({at + 1} of {len(pairs)}). {question}"
        choices = {"keep_both": "keep both", "keep_rest": "keep all the rest"}
        controller.ask(Pair(intro, *pairs[at], choices), partial(answered, at))

    def answered(at: int, answer: str) -> None:
        if answer in ("keep_left", "keep_right"):
            kept[at] = int(answer == "keep_right")
        ask(len(pairs) if answer == "keep_rest" else at + 1)

    ask(0)
