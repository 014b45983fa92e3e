"""What the main screen's keys do. Importing a module registers its handlers."""

from curator_tui.tui.handlers import findings, forms, navigation, publishing, undo, verdicts

__all__ = ["findings", "forms", "navigation", "publishing", "undo", "verdicts"]
