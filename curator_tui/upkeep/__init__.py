"""Keeping a store sound: purge and doctor."""
