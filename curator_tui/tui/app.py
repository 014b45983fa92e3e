"""The app: its theme, its keys and its first screen."""

import contextlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.command import Provider
from textual.screen import Screen
from textual.theme import Theme

from curator_tui.errors import CuratorError
from curator_tui.model.settings import Settings
from curator_tui.store.workspace import Workspace
from curator_tui.tui.dialogs.dialog import Dialog
from curator_tui.tui.handlers.undo import VIA
from curator_tui.tui.keys import Keys
from curator_tui.tui.palette import Commands
from curator_tui.tui.screen import ReviewScreen

if TYPE_CHECKING:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions


class CuratorApp(App[None]):
    TITLE = "Curator"
    CSS_PATH = "app.tcss"
    COMMANDS: ClassVar[set[type[Provider] | Callable[[], type[Provider]]]] = {Commands}
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(
        self, workspace: Workspace, *, bootstrap: "BootstrapOptions | None" = None
    ) -> None:
        self.HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (64, "-narrow"), (104, "-wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "-short"), (20, "-tall")]
        # Otherwise Textual turns NO_COLOR into greys, which for some themes is black on black.
        colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=colourless or None)
        workspace.via = VIA
        self.workspace = workspace
        settings = workspace.personal.settings
        self.keys = Keys(settings.keys)
        self._bootstrap = bootstrap
        theme = "ansi-dark" if colourless else settings.theme
        self.theme = theme if theme in self.available_themes else Settings.theme.default
        self.animation_level = "none"

    def get_default_screen(self) -> Screen[None]:
        return ReviewScreen(self.workspace, self.keys, self._bootstrap)

    def on_mount(self) -> None:
        self.set_keymap(self.keys.remapped)
        if not self.is_headless and os.isatty(0):
            self.set_interval(1, self._leave_if_terminal_is_gone)
        if not self.no_color:
            self.theme_changed_signal.subscribe(self, self._remember)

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
        personal = self.workspace.personal
        # A colour scheme is not worth an error on a read-only disk.
        with contextlib.suppress(CuratorError, OSError):
            if theme.name != personal.settings.theme:
                personal.config.set(Settings.theme, theme.name)
