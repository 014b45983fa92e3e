"""Curator: review what coding agents remember. Only the names exported here are public."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from curator_tui.api.curator import Curator, RenderResult
    from curator_tui.checks.findings import Finding
    from curator_tui.errors import ChangedMeanwhileError, CuratorError, MissingFieldError
    from curator_tui.inbox.reasons import InboxItem
    from curator_tui.model.entry import Entry
    from curator_tui.model.lanes import (
        AntiPattern,
        Comment,
        Decision,
        Fact,
        Heuristic,
        Note,
        Observation,
        Outcome,
        Pin,
        Preference,
        Rule,
        Thread,
    )
    from curator_tui.model.names import LaneName, Scope, Status
    from curator_tui.recall.recall import Recall
    from curator_tui.recall.search.guides import Guide
    from curator_tui.review.receipts import Receipt

__version__ = "0.1.0"

__all__ = [
    "AntiPattern", "ChangedMeanwhileError", "Comment", "Curator", "CuratorError", "Decision",
    "Entry", "Fact", "Finding", "Guide", "Heuristic", "InboxItem", "LaneName", "MissingFieldError",
    "Note", "Observation", "Outcome", "Pin", "Preference", "Recall", "Receipt", "RenderResult",
    "Rule", "Scope", "Status", "Thread",
]  # fmt: skip

_MODULES = {
    **dict.fromkeys(("Curator", "RenderResult"), "api.curator"),
    **dict.fromkeys(("CuratorError", "ChangedMeanwhileError", "MissingFieldError"), "errors"),
    **dict.fromkeys(("LaneName", "Scope", "Status"), "model.names"),
    "Entry": "model.entry",
    "Finding": "checks.findings",
    "Guide": "recall.search.guides",
    "InboxItem": "inbox.reasons",
    "Recall": "recall.recall",
    "Receipt": "review.receipts",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Every command imports this package, so a name is loaded only when it is asked for."""
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'model.lanes')}"), name)
