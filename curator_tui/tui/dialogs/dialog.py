"""What all dialogs have in common."""

from typing import ClassVar, TypeVar

from textual.screen import Screen
from textual.widgets import Static

from curator_tui.tui import text
from curator_tui.tui.keys import keys_of

_Answer = TypeVar("_Answer")


class Dialog(Screen[_Answer | None]):
    """Gives None when it is cancelled."""

    KEYS: ClassVar[str]
    """Its heading in the table of actions."""

    def say(self, words: str, style: str = text.WARN) -> None:
        line = self.query_one("#message", Static)
        line.update(text.literal(words, style))
        line.display = bool(words)

    def may_close(self) -> bool:
        """A dialog that holds the person's work says so, and lets go when asked again."""
        return True

    def action_cancel(self) -> None:
        if self.is_active and self.may_close():
            self.dismiss(None)

    def action_leave(self) -> None:
        """Cancelling has other keys where letters are typed."""
        self.action_cancel()

    def action_help(self) -> None:
        from curator_tui.tui.dialogs.page import help_page

        self.app.push_screen(help_page(keys_of(self), self.KEYS))
