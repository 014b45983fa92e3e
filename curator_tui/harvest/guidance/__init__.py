"""Guidance that the person typed."""
