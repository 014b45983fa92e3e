"""Blackbox: a repo's `.bbox` folder and the central stores."""
