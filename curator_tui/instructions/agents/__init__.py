"""One module for each agent: its files, its load order and its settings."""
