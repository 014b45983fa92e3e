"""Copying text to the clipboard, through a helper program or through the terminal."""

import base64
import os
import threading

HELPER_SECONDS = 2.0


def copy_with_helper(text: str) -> bool:
    """True if the system clipboard took the text in time. A helper that hangs is left behind."""
    # Over SSH a helper would fill the clipboard of the wrong machine.
    if os.environ.get("SSH_CONNECTION") and not os.environ.get("DISPLAY"):
        return False
    import pyperclip

    arrived = threading.Event()

    def copy() -> None:
        try:
            pyperclip.copy(text)
            # Helpers such as xclip fail without a word, so read it back.
            if pyperclip.paste().split() == text.split():
                arrived.set()
        except (RuntimeError, OSError, UnicodeError):  # Pyperclip's own is a RuntimeError.
            return

    helper = threading.Thread(target=copy, daemon=True)
    helper.start()
    helper.join(HELPER_SECONDS)
    return arrived.is_set()


def osc52(text: str) -> str:
    """The escape sequence that asks a terminal to copy. Terminals do not say if they did."""
    return f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"
