"""Instruction files as projections of the store."""
