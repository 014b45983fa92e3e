"""Everything that changes entries: writes, verdicts and undo."""
