"""Curator: review what coding agents remember. Only the names exported here are public."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from curator_tui.api.curator import Curator, RenderResult
    from curator_tui.api.files import BootstrapResult, ExtractResult, OpenSection, SectionResult
    from curator_tui.api.rounds import RunResult
    from curator_tui.api.sources import HarvestResult, ImportResult
    from curator_tui.audit.intake import AuditResult
    from curator_tui.audit.request import AuditRequest
    from curator_tui.brief.prompt import Brief
    from curator_tui.checks.findings import Finding
    from curator_tui.errors import ChangedMeanwhileError, CuratorError, MissingFieldError
    from curator_tui.inbox.reasons import InboxItem
    from curator_tui.inbox.rounds import Round
    from curator_tui.instructions.plan import Plan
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
    from curator_tui.overview.diagnosis import Overview
    from curator_tui.recall.recall import Recall
    from curator_tui.recall.search.guides import Guide
    from curator_tui.review.receipts import Receipt
    from curator_tui.upkeep.doctor import Diagnosis

__version__ = "0.2.0"

__all__ = [
    "AntiPattern",
    "AuditRequest",
    "AuditResult",
    "BootstrapResult",
    "Brief",
    "ChangedMeanwhileError",
    "Comment",
    "Curator",
    "CuratorError",
    "Decision",
    "Diagnosis",
    "Entry",
    "ExtractResult",
    "Fact",
    "Finding",
    "Guide",
    "HarvestResult",
    "Heuristic",
    "ImportResult",
    "InboxItem",
    "LaneName",
    "MissingFieldError",
    "Note",
    "Observation",
    "OpenSection",
    "Outcome",
    "Overview",
    "Pin",
    "Plan",
    "Preference",
    "Recall",
    "Receipt",
    "RenderResult",
    "Round",
    "Rule",
    "RunResult",
    "Scope",
    "SectionResult",
    "Status",
    "Thread",
]  # fmt: skip

# The module of each name. The names that are not listed are the lanes' classes.
_MODULES = {
    **dict.fromkeys(("Curator", "RenderResult"), "api.curator"),
    **dict.fromkeys(
        ("BootstrapResult", "ExtractResult", "OpenSection", "SectionResult"), "api.files"
    ),
    **dict.fromkeys(("HarvestResult", "ImportResult"), "api.sources"),
    **dict.fromkeys(("CuratorError", "ChangedMeanwhileError", "MissingFieldError"), "errors"),
    **dict.fromkeys(("LaneName", "Scope", "Status"), "model.names"),
    "AuditRequest": "audit.request",
    "AuditResult": "audit.intake",
    "Brief": "brief.prompt",
    "Diagnosis": "upkeep.doctor",
    "Entry": "model.entry",
    "Finding": "checks.findings",
    "Guide": "recall.search.guides",
    "InboxItem": "inbox.reasons",
    "Overview": "overview.diagnosis",
    "Plan": "instructions.plan",
    "Recall": "recall.recall",
    "Receipt": "review.receipts",
    "Round": "inbox.rounds",
    "RunResult": "api.rounds",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Every command imports this package, so a name is loaded only when it is asked for."""
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'model.lanes')}"), name)
