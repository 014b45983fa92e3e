"""The bootstrap wizard. Nothing is written until its diff is confirmed."""

from asyncio import to_thread
from collections import Counter
from typing import ClassVar, NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.bootstrap.adopt import Adoption, adopt, prepare
from curator_tui.instructions.bootstrap.near_duplicates import near_duplicates
from curator_tui.instructions.bootstrap.survey import FoundFile, Section, Survey, Unit
from curator_tui.model.lanes import FACT, LANES, STANDING
from curator_tui.model.names import LaneName
from curator_tui.model.strings import plural
from curator_tui.store.change import Change
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.dialogs.menu import lane_menu
from curator_tui.tui.dialogs.page import Page, Pair, Side
from curator_tui.tui.dialogs.render import plan_view
from curator_tui.tui.keys import dialog_bindings, keys_of
from curator_tui.tui.widgets.bars import KeyBar
from curator_tui.tui.widgets.reader import Reader
from curator_tui.tui.widgets.row_list import Row, RowList

_LANES = (*(LANES[name] for name in STANDING), FACT)
_PREVIEWED_UNITS = 40


class Adopted(NamedTuple):
    message: str
    change: Change | None


class _Choice(NamedTuple):
    """A row: one section, or a whole file."""

    file: FoundFile
    section: Section | None
    units: list[Unit]


class Wizard(Dialog[Adopted]):
    KEYS = "Bootstrap"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(self, workspace: Workspace, survey: Survey, *, share: bool = False) -> None:
        super().__init__()
        self._workspace, self._survey, self._share = workspace, survey, share
        self._choices: list[_Choice] = []
        for file in survey.files:
            if sections := file.sections():
                self._choices.append(_Choice(file, None, [u for s in sections for u in s.units]))
                self._choices += [_Choice(file, section, section.units) for section in sections]
        self._busy = False
        self._may_drop = self._chosen()
        self._intro = Static(id="intro")
        self._list = RowList(id="rows", on_move=self._describe)
        self._detail = Reader(id="detail")
        self._key_bar = KeyBar()

    def compose(self) -> ComposeResult:
        yield self._intro
        with Container(id="panes"):
            yield from (self._list, self._detail)
        yield from (Static(id="message"), self._key_bar)

    def on_mount(self) -> None:
        self._list.border_title = "Sections"
        self._draw()

    def _draw(self) -> None:
        units = [unit for _, unit in self._survey.offered()]
        audience = "Every agent will get them." if self._share else "Each stays in its own file."
        counts = f"{sum(unit.accepted for unit in units):,} of {plural(len(units), 'entry')}"
        self._intro.update(
            text.literal("Bootstrap  ", "bold")
            + text.literal(f"Adopt {counts}? {audience} Nothing is written yet.")
        )
        self._list.show(len(self._choices), self._row)
        sharing = "keep in place" if self._share else "share all"
        self._key_bar.show(
            [
                ("choose", "see the diff"),
                ("mark", "tick"),
                ("move", "lane"),
                ("share_all", sharing),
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
            rows += [text.literal(fate, text.ACCENT), text.markdown(unit.text[:2000]), Content("")]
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

    def action_choose(self) -> None:
        if not self._busy:
            self._busy = True
            self._finish()

    @work
    async def _finish(self) -> None:
        try:
            merges = await self._merges() if self._share else {}
            if merges is not None and (adoption := await self._confirmed(merges)):
                change = await to_thread(adopt, self._workspace, adoption)
                self.dismiss(Adopted(f"Adopted {plural(adoption.adopted, 'entry')}.", change))
        except (CuratorError, OSError) as error:
            keys = keys_of(self)
            again = f"{keys['cancel']}, then {keys['bootstrap']}, starts afresh."
            self.say(f"{explain(error)} {again}", text.BAD)
        finally:
            self._busy = False

    async def _merges(self) -> dict[str, str] | None:
        """By the key of each unit that gives way, the key of the one that is kept."""
        merges: dict[str, str] = {}
        pairs = await to_thread(near_duplicates, self._survey)
        choices = {"keep_both": "keep both", "keep_rest": "keep all the rest"}
        for number, pair in enumerate(pairs, start=1):
            question = f"These say nearly the same ({number} of {len(pairs)}). Which is shared?"
            left, right = (Side(side.file.name, side.unit.text) for side in pair)
            answer = await self.app.push_screen_wait(Pair(question, left, right, choices))
            if answer in (None, "keep_rest"):
                return merges if answer else None
            if answer != "keep_both":
                kept, dropped = pair if answer == "keep_left" else pair[::-1]
                merges[dropped.unit.key] = kept.unit.key
        return merges

    async def _confirmed(self, merges: dict[str, str]) -> Adoption | None:
        def look() -> tuple[Adoption, Content]:
            adoption = prepare(self._workspace, self._survey, share=self._share, merges=merges)
            adoption.plan.warnings += self._survey.notices
            return adoption, plan_view(adoption.plan)

        adoption, view = await to_thread(look)
        page = Page("What bootstrap will change", view, {"write": "adopt"})
        return adoption if await self.app.push_screen_wait(page) else None
