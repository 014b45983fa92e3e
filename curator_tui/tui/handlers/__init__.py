"""What the main screen's keys do. Importing this package registers every handler.

A handler runs on the event loop. It reads the selection, asks what it has to ask, and then gives
the writer a `Job` that calls `Curator`.
"""

from curator_tui.tui.handlers import (
    audits,
    findings,
    following,
    forms,
    guards,
    navigation,
    onboarding,
    publishing,
    sections,
    threads,
    verdicts,
)

__all__ = [
    "audits",
    "findings",
    "following",
    "forms",
    "guards",
    "navigation",
    "onboarding",
    "publishing",
    "sections",
    "threads",
    "verdicts",
]
