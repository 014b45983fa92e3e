"""What the main screen's keys do. Importing a module registers its handlers."""

from curator_tui.tui.handlers import (
    files,
    findings,
    forms,
    harvesting,
    navigation,
    publishing,
    scopes,
    similar,
    undo,
    verdicts,
)

__all__ = [
    "files",
    "findings",
    "forms",
    "harvesting",
    "navigation",
    "publishing",
    "scopes",
    "similar",
    "undo",
    "verdicts",
]
