"""The app: its theme, its command palette, and the order in which keys are handled."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen
from textual.theme import Theme

from curator_tui.api import Curator
from curator_tui.model.settings import Settings
from curator_tui.store.workspace import Workspace
from curator_tui.tui.actions import CURSOR, MAIN, Keys
from curator_tui.tui.background import (
    AgentStepped,
    Job,
    JobEnded,
    Noticed,
    Progressed,
    SnapshotTaken,
)
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.panes.browser import View
from curator_tui.tui.screen import HEIGHTS, WIDTHS, ReviewScreen
from curator_tui.tui.text import MUTED, literal

if TYPE_CHECKING:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions


_QUIT_KEYS = ("ctrl+c", "ctrl+q")
_DIALOG_KEY_SECONDS = 0.02


def _shown(label: str) -> Content:
    name, _, explanation = label.partition(": ")
    return literal(f"{name:20} ") + literal(explanation, MUTED)


class PaletteCommands(Provider):
    """What the command palette offers: every action and every lane, by name."""

    def _commands(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield "Theme: change the colours", self.app.search_themes
        screen = self.screen
        if isinstance(screen, ReviewScreen):
            for name, action in MAIN.items():
                if name not in (*CURSOR, "palette"):
                    key = screen.controller.keys[name]
                    label = f"{action.label.capitalize()} ({key}): {action.help}"
                    yield label, partial(screen.action_do, name)
            for place in screen.browser.places:
                yield f"Go to {place.title}", partial(screen.browser.show, View(place.name))

    async def discover(self) -> Hits:
        for label, command in self._commands():
            yield DiscoveryHit(_shown(label), command, text=label)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for label, command in self._commands():
            # A match in the name counts for more than one in the explanation.
            name = label.partition(":")[0]
            if score := matcher.match(name) or (query.lower() in label.lower()) / 100:
                yield Hit(score, _shown(label), command, text=label)


class CuratorApp(App[None]):
    """The terminal app. Its handlers receive all that the threads post."""

    TITLE = "Curator"
    CSS_PATH = "app.tcss"
    COMMANDS: ClassVar[set[type[Provider] | Callable[[], type[Provider]]]] = {PaletteCommands}
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(
        self, workspace: Workspace, *, bootstrap: "BootstrapOptions | None" = None
    ) -> None:
        self.HORIZONTAL_BREAKPOINTS = WIDTHS
        self.VERTICAL_BREAKPOINTS = HEIGHTS
        # Otherwise Textual turns NO_COLOR into greys, which for some themes is black on black.
        colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=colourless or None)
        settings = workspace.personal.settings
        self.keys = Keys(settings.keys)
        self.controller = Controller(self, Curator(workspace), self.keys)
        self._bootstrap = bootstrap
        theme = "ansi-dark" if colourless else settings.theme
        self.theme = theme if theme in self.available_themes else Settings.theme.default
        self.animation_level = "none"

    def get_default_screen(self) -> Screen[None]:
        return ReviewScreen(self.controller, self._bootstrap)

    def on_mount(self) -> None:
        self.set_keymap(self.keys.remapped)
        if not self.is_headless and os.isatty(0):
            self.set_interval(1, self._leave_if_terminal_is_gone)
        if not self.no_color:
            self.theme_changed_signal.subscribe(self, self._remember)

    def on_unmount(self) -> None:
        if self.controller.agent:
            self.controller.agent.close()
        self.controller.reader.close()
        self.controller.writer.close()

    @property
    def is_busy(self) -> bool:
        """Whether a key that was typed has yet to take effect."""
        return self.controller.holds_keys or bool(self.controller.typed_ahead)

    async def on_event(self, event: events.Event) -> None:
        """Hold keys back during a write, so that each acts on what the one before it left."""
        if isinstance(event, (events.Key, events.Paste)) and not event.is_forwarded:
            self.controller.reader.pause()
            if self.is_busy and not (isinstance(event, events.Key) and event.key in _QUIT_KEYS):
                self.controller.typed_ahead.append(event)
                return
        await super().on_event(event)

    async def _release_keys(self) -> None:
        browser = self.controller.browser
        while self.controller.typed_ahead and not self.controller.holds_keys:
            if self.screen.is_mounted:
                await super().on_event(self.controller.typed_ahead.popleft())
            if self.screen is not browser.screen or self.focused is browser.filter:
                # Dialogs and inputs take keys through queues of their own, and need time to do so.
                self.set_timer(_DIALOG_KEY_SECONDS, partial(self.call_later, self._release_keys))
                return

    async def on_job_ended(self, message: JobEnded) -> None:
        if not self.is_running:
            return
        was_held = self.controller.holds_keys
        self.controller.attempt(message.then)
        self.controller.show_what_waits()
        if was_held:
            await self._release_keys()

    def on_snapshot_taken(self, message: SnapshotTaken) -> None:
        self.controller.take_snapshot(message.snapshot)
        self.controller.show_what_waits()

    def on_noticed(self, message: Noticed) -> None:
        self.notify(message.notice, severity="warning", timeout=20, markup=False)

    def on_agent_stepped(self, _: AgentStepped) -> None:
        self.controller.browser.post_message(self.controller.browser.SelectionChanged())

    def on_progressed(self, message: Progressed) -> None:
        if self.is_running:
            self.controller.show_progress(message.line)

    def _leave_if_terminal_is_gone(self) -> None:
        """Without a SIGHUP, Textual would go on reading the end of its input for ever."""
        if not os.isatty(0):
            self.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Textual's own key for the palette would open it over dialogs, and outlast a remapping."""
        return action != "command_palette"

    async def action_quit(self) -> None:
        if not isinstance(self.screen, Dialog) or self.screen.may_close():
            self.exit()

    def _remember(self, theme: Theme) -> None:
        job = Job(lambda curator: curator.upkeep.set_theme(theme.name), lambda _: None)
        # A colour scheme is not worth an error on a read-only disk.
        self.controller.write(job, lambda _: None, hold_keys=False)
