"""Screens that open over the review screen."""
