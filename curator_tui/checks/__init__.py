"""Checks on what entries say. They flag; they never resolve."""
