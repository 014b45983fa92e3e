"""Writes, verdicts, undo and the inbox."""
