"""What the main screen's keys do. Importing a module registers its handlers."""

from curator_tui.tui.handlers import deciding, looking, mending, publishing, undoing, writing

__all__ = ["deciding", "looking", "mending", "publishing", "undoing", "writing"]
