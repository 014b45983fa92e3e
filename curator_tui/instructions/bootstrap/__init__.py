"""Adopting hand-written instruction files, and giving them back."""
