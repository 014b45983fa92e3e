"""Commands that keep failing, and what worked instead."""
