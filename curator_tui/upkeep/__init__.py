"""Keeping a store small and sound: compact, purge and doctor."""
